// The twins of assorted.py, under the rules of twins.cu.
#define KERNEL extern "C" __global__ void
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__
#define GRID(d) int(blockIdx.d * blockDim.d + threadIdx.d)
#define EACH(i, n) for (int i = GRID(x); i < (n); i += gridDim.x * blockDim.x)
#define THREADS 256
#define CAPACITIES 1024

KERNEL prefix_sum(IN(int) x, OUT(int) out, int cols) {
  __shared__ int tile[THREADS];
  int t = threadIdx.x, carry = 0;
  x += blockIdx.x * cols, out += blockIdx.x * cols;
  for (int start = 0; start < cols; start += THREADS) {
    int i = start + t, mine = i < cols ? x[i] : 0;
    tile[t] = mine;
    __syncthreads();
    for (int step = 1; step < THREADS; step *= 2) {
      if (t >= step) mine += tile[t - step];
      __syncthreads();
      tile[t] = mine;
      __syncthreads();
    }
    if (i < cols) out[i] = carry + mine;
    carry += tile[THREADS - 1];
    __syncthreads();
  }
}

KERNEL softmax(IN(float) x, OUT(float) out, int cols) {
  __shared__ float partial[THREADS];
  int t = threadIdx.x;
  x += blockIdx.x * cols, out += blockIdx.x * cols;

  float largest = __int_as_float(0xff800000);
  for (int j = t; j < cols; j += THREADS) largest = fmaxf(largest, x[j]);
  partial[t] = largest;
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (t < half) partial[t] = fmaxf(partial[t], partial[t + half]);
    __syncthreads();
  }
  largest = partial[0];
  __syncthreads();

  float total = 0;
  for (int j = t; j < cols; j += THREADS) total += expf(x[j] - largest);
  partial[t] = total;
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  total = partial[0];

  for (int j = t; j < cols; j += THREADS) out[j] = expf(x[j] - largest) / total;
}

// xoroshiro128+, with the streams of cuda.random. A thread keeps its state in registers.
struct alignas(16) Generator {
  unsigned long long low, high;

  __device__ float uniform() {
    unsigned long long word = low + high, both = low ^ high;
    low = (low << 55 | low >> 9) ^ both ^ both << 14;
    high = both << 36 | both >> 28;
    return float(word >> 11) * 0x1p-53f;
  }

  __device__ float normal() {
    float radius = sqrtf(-2.f * logf(uniform()));
    return radius * cosf(6.28318530718f * uniform());
  }
};

KERNEL asian_option(OUT(Generator) states, float strike, float drift, float vol, int steps,
                    OUT(float) payoff, int n) {
  int i = GRID(x);
  if (i >= n) return;
  Generator generator = states[i];
  float price = 1, total = 0;
  for (int step = 0; step < steps; ++step) {
    price *= expf(drift + vol * generator.normal());
    total += price;
  }
  states[i] = generator;
  payoff[i] = fmaxf(total / steps - strike, 0.f);
}

KERNEL knapsack(IN(int) weights, IN(int) values, OUT(int) best, int items) {
  __shared__ int table[2][CAPACITIES];
  int problem = blockIdx.x, t = threadIdx.x;
  for (int c = t; c < CAPACITIES; c += blockDim.x) table[0][c] = 0;
  __syncthreads();
  for (int item = 0; item < items; ++item) {
    int weight = weights[problem * items + item], value = values[problem * items + item];
    const int *old = table[item & 1];
    int *next = table[~item & 1];
    for (int c = t; c < CAPACITIES; c += blockDim.x)
      next[c] = c >= weight ? max(old[c], old[c - weight] + value) : old[c];
    __syncthreads();
  }
  if (t == 0) best[problem] = table[items & 1][CAPACITIES - 1];
}

KERNEL deposit(IN(float) pos, IN(float) charge, float spacing, float *density, int n, int ny, int nx) {
  int p = GRID(x);
  if (p >= n) return;
  float x = pos[2 * p] / spacing, y = pos[2 * p + 1] / spacing, q = charge[p];
  int i = int(x), j = int(y), right = (i + 1) % nx, up = (j + 1) % ny;
  float fx = x - i, fy = y - j, gx = 1 - fx, gy = 1 - fy;
  atomicAdd(&density[j * nx + i], q * gx * gy);
  atomicAdd(&density[j * nx + right], q * fx * gy);
  atomicAdd(&density[up * nx + i], q * gx * fy);
  atomicAdd(&density[up * nx + right], q * fx * fy);
}

KERNEL blur(IN(float) image, IN(float) weights, OUT(float) out, int rows, int cols, int width) {
  int x = GRID(x), y = GRID(y), radius = width / 2;
  if (y >= rows || x >= cols) return;
  float acc = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx) {
      int r = y + dy, c = x + dx;
      if (0 <= r && r < rows && 0 <= c && c < cols)
        acc += weights[(dy + radius) * width + dx + radius] * image[r * cols + c];
    }
  out[y * cols + x] = acc;
}

KERNEL momentum_step(IN(float) gradient, float rate, float momentum, OUT(float) velocity,
                     OUT(float) weights, int n) {
  EACH(i, n) {
    float v = momentum * velocity[i] + gradient[i];
    velocity[i] = v;
    weights[i] -= rate * v;
  }
}

KERNEL matvec(IN(float) a, IN(float) x, OUT(float) out, int rows, int cols) {
  int row = GRID(x);
  if (row >= rows) return;
  float acc = 0;
  for (int j = 0; j < cols; ++j) acc += a[row * cols + j] * x[j];
  out[row] = acc;
}
