// The twin of heap.py. A thread that gets no memory leaves its output at zero.

extern "C" __global__ void allocate_and_free(const int *words, int *out, int steps, int n) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (t >= n) return;
  int size = words[t];
  int *held = (int *)malloc(size * sizeof(int));
  if (!held) return;
  held[size - 1] = t;
  for (int step = 1; step < steps; ++step) {
    int next = words[step * n + t];
    int *block = (int *)malloc(next * sizeof(int));
    if (block) block[next - 1] = atomicAdd(&held[size - 1], 1) + step;
    free(held);
    if (!block) return;
    held = block, size = next;
  }
  out[t] = held[size - 1];
  free(held);
}
