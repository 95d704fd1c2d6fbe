// The same results as habits.py, by whatever algorithm and launch an expert would pick.
// They rely on the full sizes of habits_cases.py. A sum in float64 stays in float64.
#define KERNEL extern "C" __global__ void
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define GRID(d) int(blockIdx.d * blockDim.d + threadIdx.d)
#define EACH(i, n) for (int i = GRID(x); i < (n); i += gridDim.x * blockDim.x)
#define UNROLLED(i, n) _Pragma("unroll") for (int i = 0; i < (n); ++i)
#define INF __int_as_float(0x7f800000)

template <class T, class Combine> __device__ T across_warp(T value, Combine combine) {
  UNROLLED(step, 5) value = combine(value, __shfl_xor_sync(~0u, value, 1 << step));
  return value;
}

// Neighbouring threads go down a column, and each takes four columns.
KERNEL wave_step(IN(double) previous, IN(double) u, double courant, OUT(double) out, int rows, int cols) {
  int y = GRID(x), first = blockIdx.y * 4;
  if (y < 1 || y >= rows - 1)
    return;
  double line[6], next[4];
  UNROLLED(c, 6) line[c] = u[min(max(first + c - 1, 0), cols - 1) * rows + y];
  UNROLLED(c, 4) {
    int at = (first + c) * rows + y;
    double around = u[at - 1] + u[at + 1] + line[c] + line[c + 2];
    next[c] = 2 * line[c + 1] - previous[at] + courant * (around - 4 * line[c + 1]);
  }
  UNROLLED(c, 4) if (first + c > 0 && first + c < cols - 1) out[(first + c) * rows + y] = next[c];
}

KERNEL vegetation_index(IN(float4) infrared, IN(float4) red, OUT(float4) out, int n) {
  int i = GRID(x);
  if (i >= n / 4)
    return;
  float4 a = infrared[i], b = red[i];
  auto index = [](float p, float q) { return p + q == 0 ? -1.f : (p - q) / (p + q); };
  out[i] = {index(a.x, b.x), index(a.y, b.y), index(a.z, b.z), index(a.w, b.w)};
}

KERNEL standardise(IN(float4) samples, IN(float4) mean, IN(float4) spread, OUT(float4) out, int n, int cols) {
  unsigned i = GRID(x), j = i % (cols / 4);
  if (i >= n / 4)
    return;
  float4 x = samples[i], m = mean[j], s = spread[j];
  out[i] = {(x.x - m.x) / s.x, (x.y - m.y) / s.y, (x.z - m.z) / s.z, (x.w - m.w) / s.w};
}

KERNEL move_particles(IN(float4) velocity, float dt, OUT(float4) position, int n) {
  int i = GRID(x);
  if (i >= n / 4)
    return;
  float4 v = velocity[i], p = position[i];
  position[i] = {p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt, p.w + v.w * dt};
}

// A block of 16 by 16 threads owns a tile of results, and a thread R by R of them, in runs of 16 bytes.
template <class T, int R> struct Tile {
  static constexpr int SIDE = 16 * R, RUN = 16 / sizeof(T), STEP = 8, SHARE = SIDE * STEP / 256;
  T sum[R][R] = {};

  __device__ static int place(int thread, int r) { return (r / RUN * 16 + thread) * RUN + r % RUN; }
  __device__ static int row(int r) { return blockIdx.y * SIDE + place(threadIdx.y, r); }
  __device__ static int col(int c) { return blockIdx.x * SIDE + place(threadIdx.x, c); }

  // Both operands pass through shared memory, and the next step is fetched while this one is summed.
  template <bool Transposed> __device__ void add(IN(T) a, IN(T) b, int rows, int depth, int cols) {
    __shared__ __align__(16) T left[2][STEP][SIDE + RUN], right[2][STEP][SIDE + RUN];
    int t = threadIdx.y * 16 + threadIdx.x;
    T x[SHARE], y[SHARE];
    auto step_of = [](int n) { return Transposed ? n % STEP : n / SIDE; };
    auto column_of = [](int n) { return Transposed ? n / STEP : n % SIDE; };
    auto fetch = [&](int start) {
      UNROLLED(e, SHARE) {
        int n = t + 256 * e, i = blockIdx.y * SIDE + n / STEP, k = start + n % STEP;
        x[e] = i < rows && k < depth ? a[i * depth + k] : 0;
        int j = blockIdx.x * SIDE + column_of(n), l = start + step_of(n);
        y[e] = j < cols && l < depth ? b[Transposed ? j * depth + l : l * cols + j] : 0;
      }
    };
    fetch(0);
    for (int start = 0, half = 0; start < depth; start += STEP, half ^= 1) {
      UNROLLED(e, SHARE) {
        int n = t + 256 * e;
        left[half][n % STEP][n / STEP] = x[e];
        right[half][step_of(n)][column_of(n)] = y[e];
      }
      __syncthreads();
      fetch(start + STEP);
      UNROLLED(k, STEP) {
        struct __align__(16) Run { T at[RUN]; } p[R / RUN], q[R / RUN];
        UNROLLED(r, R / RUN) {
          p[r] = *(Run *)&left[half][k][place(threadIdx.y, r * RUN)];
          q[r] = *(Run *)&right[half][k][place(threadIdx.x, r * RUN)];
        }
        UNROLLED(r, R) UNROLLED(c, R) sum[r][c] += p[r / RUN].at[r % RUN] * q[c / RUN].at[c % RUN];
      }
    }
  }
};

KERNEL add_product(IN(double) a, IN(double) b, OUT(double) out, int rows, int depth, int cols) {
  Tile<double, 4> tile;
  tile.add<false>(a, b, rows, depth, cols);
  UNROLLED(r, 4) UNROLLED(c, 4) {
    if (tile.row(r) < rows && tile.col(c) < cols)
      out[tile.row(r) * cols + tile.col(c)] += tile.sum[r][c];
  }
}

// Two blocks should share a multiprocessor.
extern "C" __global__ void __launch_bounds__(256, 2) dense_layer(IN(float), IN(float), IN(float), OUT(float), int, int, int);
KERNEL dense_layer(IN(float) inputs, IN(float) weights, IN(float) bias, OUT(float) out, int rows, int depth, int cols) {
  Tile<float, 8> tile;
  tile.add<true>(inputs, weights, rows, depth, cols);
  UNROLLED(r, 8) UNROLLED(run, 2) {
    int i = tile.row(r), j = tile.col(4 * run);
    auto unit = [&](int c) { return fmaxf(tile.sum[r][4 * run + c] + bias[j + c], 0); };
    if (i < rows && j < cols)
      *(float4 *)(out + i * cols + j) = {unit(0), unit(1), unit(2), unit(3)};
  }
}

// Only the tiles of one triangle are computed, and a vector's length once in each.
KERNEL similarities(IN(float) vectors, OUT(float) out, int n, int depth) {
  if (blockIdx.y > blockIdx.x)
    return;
  __shared__ float scales[256];
  int t = threadIdx.y * 16 + threadIdx.x, mine = min((t < 128 ? blockIdx.y : blockIdx.x) * 128 + t % 128, n - 1);
  float squares = 0;
#pragma unroll 8
  for (int k = 0; k < depth; k += 4) {
    float4 v = *(const float4 *)(vectors + mine * depth + k);
    squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  scales[t] = rsqrtf(squares);
  Tile<float, 8> tile;
  tile.add<true>(vectors, vectors, n, depth, n);
  auto &s = tile.sum;
  UNROLLED(r, 8) UNROLLED(c, 8) s[r][c] *= scales[tile.place(threadIdx.y, r)] * scales[128 + tile.place(threadIdx.x, c)];
  UNROLLED(p, 8) UNROLLED(run, 2) {
    int q = 4 * run;
    if (tile.row(p) < n && tile.col(q) < n)
      *(float4 *)(out + tile.row(p) * n + tile.col(q)) = {s[p][q], s[p][q + 1], s[p][q + 2], s[p][q + 3]};
    if (blockIdx.y < blockIdx.x && tile.col(p) < n)
      *(float4 *)(out + tile.col(p) * n + tile.row(q)) = {s[q][p], s[q + 1][p], s[q + 2][p], s[q + 3][p]};
  }
}

// A block widens its 32 by 64 cells and their rim once. A thread sums 16 results down a column.
KERNEL filter_raster(IN(float) raster, IN(double) weights, OUT(float) out, int height, int width) {
  __shared__ double cells[38 * 70], window[49];
  int t = threadIdx.y * 64 + threadIdx.x, top = blockIdx.y * 32, left = blockIdx.x * 64;
  if (t < 49)
    window[t] = weights[t];
  float fetched[21];
  UNROLLED(e, 21) {
    int n = t + 128 * e, y = top + n / 70 - 3, x = left + n % 70 - 3;
    fetched[e] = raster[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
  }
  UNROLLED(e, 21) if (t + 128 * e < 38 * 70) cells[t + 128 * e] = fetched[e];
  __syncthreads();
  double sum[16] = {};
#pragma unroll 1
  for (int b = 0; b < 7; ++b) {
    double w[7];
    UNROLLED(a, 7) w[a] = window[a * 7 + b];
    UNROLLED(y, 22) {
      double cell = cells[(threadIdx.y * 16 + y) * 70 + threadIdx.x + b];
      UNROLLED(a, 7) if (y - a >= 0 && y - a < 16) sum[y - a] += w[a] * cell;
    }
  }
  UNROLLED(r, 16) {
    int y = top + threadIdx.y * 16 + r, x = left + threadIdx.x;
    if (y >= 3 && y < height - 3 && x >= 3 && x < width - 3)
      out[y * width + x] = sum[r];
  }
}

// A warp scans a row of at most 384.
KERNEL running_totals(IN(float) daily, OUT(float) out, int cols) {
  int lane = threadIdx.x % 32, start = GRID(x) / 32 * cols + lane;
  float x[12], carry = 0;
  UNROLLED(c, 12) x[c] = 32 * c + lane < cols ? daily[start + 32 * c] : 0;
  UNROLLED(c, 12) {
    UNROLLED(step, 5) {
      float earlier = __shfl_up_sync(~0u, x[c], 1 << step);
      if (lane >= 1 << step)
        x[c] += earlier;
    }
    if (32 * c + lane < cols)
      out[start + 32 * c] = carry + x[c];
    carry += __shfl_sync(~0u, x[c], 31);
  }
}

// A warp holds a row of at most 1,024 in its registers.
KERNEL row_softmax(IN(float4) scores, OUT(float4) out, int cols) {
  int lane = threadIdx.x % 32, runs = cols / 4, start = GRID(x) / 32 * runs + lane;
  float4 x[8];
  float top = -INF;
  UNROLLED(c, 8) x[c] = 32 * c + lane < runs ? scores[start + 32 * c] : float4{top, top, top, top};
  UNROLLED(c, 8) top = fmaxf(fmaxf(top, fmaxf(x[c].x, x[c].y)), fmaxf(x[c].z, x[c].w));
  top = across_warp(top, [](float p, float q) { return fmaxf(p, q); });
  double total = 0;
  UNROLLED(c, 8) {
    x[c] = {expf(x[c].x - top), expf(x[c].y - top), expf(x[c].z - top), expf(x[c].w - top)};
    total += double(x[c].x) + x[c].y + x[c].z + x[c].w;
  }
  float scale = 1 / across_warp(total, [](double p, double q) { return p + q; });
  UNROLLED(c, 8) {
    if (32 * c + lane < runs)
      out[start + 32 * c] = {x[c].x * scale, x[c].y * scale, x[c].z * scale, x[c].w * scale};
  }
}

// Four points at a time; then the warp, the block, and six atomics on the floats' bits.
KERNEL bounding_box(IN(float4) points, int *box, int n) {
  __shared__ float warps[6][8];
  float far[6] = {-INF, -INF, -INF, -INF, -INF, -INF}; // The first three are negated.
  EACH(i, n / 4) {
    float4 p = points[3 * i], q = points[3 * i + 1], r = points[3 * i + 2];
    float x[12] = {p.x, p.y, p.z, p.w, q.x, q.y, q.z, q.w, r.x, r.y, r.z, r.w};
    UNROLLED(e, 12) far[e % 3] = fmaxf(far[e % 3], -x[e]), far[3 + e % 3] = fmaxf(far[3 + e % 3], x[e]);
  }
  UNROLLED(side, 6) warps[side][threadIdx.x / 32] = across_warp(far[side], [](float p, float q) { return fmaxf(p, q); });
  __syncthreads();
  if (int side = threadIdx.x; side < 6) {
    float most = -INF;
    UNROLLED(w, 8) most = fmaxf(most, warps[side][w]);
    int bits = __float_as_int(side < 3 ? -most : most);
    if (bits >= 0)
      side < 3 ? atomicMin(box + side, bits) : atomicMax(box + side, bits);
    else
      side < 3 ? atomicMax((unsigned *)box + side, unsigned(bits)) : atomicMin((unsigned *)box + side, unsigned(bits));
  }
}

KERNEL count_changes(IN(float4) before, IN(float4) after, double threshold, unsigned long long *count, int n) {
  __shared__ int in_block;
  in_block = 0;
  __syncthreads();
  float limit = __double2float_rd(threshold);
  auto changed = [&](float p, float q) { return int(fabsf(q - p) > limit); };
  int mine = 0;
  EACH(i, n / 4) {
    float4 p = before[i], q = after[i];
    mine += changed(p.x, q.x) + changed(p.y, q.y) + changed(p.z, q.z) + changed(p.w, q.w);
  }
  mine = across_warp(mine, [](int p, int q) { return p + q; });
  if (threadIdx.x % 32 == 0)
    atomicAdd(&in_block, mine);
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(count, (unsigned long long)in_block);
}

// At most 256 bins, in shared memory.
KERNEL bin_samples(IN(float4) samples, double low, double high, int *counts, int n, int bins) {
  __shared__ int in_block[256];
  in_block[threadIdx.x] = 0;
  __syncthreads();
  double width = (high - low) / bins, inverse = 1 / width;
  auto count = [&](float sample) {
    // One correction makes the product with the inverse the rounded quotient.
    double offset = sample - low, quotient = offset * inverse;
    unsigned place = __double2int_rd(fma(fma(-quotient, width, offset), inverse, quotient));
    if (place < bins)
      atomicAdd(in_block + place, 1);
  };
  EACH(i, n / 4) {
    float4 x = samples[i];
    count(x.x), count(x.y), count(x.z), count(x.w);
  }
  __syncthreads();
  if (threadIdx.x < bins)
    atomicAdd(counts + threadIdx.x, in_block[threadIdx.x]);
}

// A thread takes one of the 8 features, and has a sum of its own for each of the 16 clusters.
KERNEL cluster_sums(IN(float) points, IN(int) labels, int *members, float *sums, int n) {
  __shared__ float own[16][256];
  __shared__ int counted[16];
  int t = threadIdx.x;
  UNROLLED(cluster, 16) own[cluster][t] = 0;
  counted[t % 16] = 0;
  __syncthreads();
  for (int start = blockIdx.x * 2048 + t; start < 8 * n; start += gridDim.x * 2048) {
    float x[8];
    int cluster[8];
    UNROLLED(e, 8) {
      int i = start + 256 * e;
      x[e] = i < 8 * n ? points[i] : 0, cluster[e] = i < 8 * n ? labels[i >> 3] : 0;
    }
    int mine = 0;
    UNROLLED(e, 8) own[cluster[e]][t] += x[e], mine = e == t % 8 ? cluster[e] : mine;
    if (start + 256 * (t % 8) < 8 * n)
      atomicAdd(counted + mine, 1);
  }
  __syncthreads();
  if (t < 128) {
    float sum = 0;
    UNROLLED(e, 32) sum += own[t / 8][(e + t / 8) % 32 * 8 + t % 8];
    atomicAdd(sums + t, sum);
  }
  if (t < 16)
    atomicAdd(members + t, counted[t]);
}
