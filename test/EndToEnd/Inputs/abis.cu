// One function for each kind of parameter and result, under each ABI.

#include <cuda_fp16.h>

#define EXPORT extern "C" __device__

struct Complex {
  double real, imag;
};
struct Pair {
  signed char small;
  double large;
};
struct Array {
  void *meminfo, *parent;
  long long size, itemsize;
  char *data;
  long long extent, stride;
};

EXPORT int widen(signed char a, unsigned char b, short c, bool d) {
  return a + b + c + d;
}
EXPORT signed char negate(signed char a) { return -a; }
EXPORT bool is_odd(long long a) { return a & 1; }
EXPORT __half half_sum(__half a, __half b) { return a + b; }
EXPORT Complex conjugate(Complex z) { return {z.real, -z.imag}; }
EXPORT Pair swap(Pair p) { return {(signed char)p.large, double(p.small)}; }
EXPORT void store(double *to, double value) { *to = value; }
EXPORT double last(Array a) {
  return *reinterpret_cast<double *>(a.data + (a.extent - 1) * a.stride);
}

EXPORT int numba_swap(Pair *result, signed char small, double large) {
  *result = swap({small, large});
  return 0;
}
EXPORT int numba_conjugate(Complex *result, double real, double imag) {
  *result = {real, -imag};
  return 0;
}
EXPORT int numba_fill(void *, void *meminfo, void *, long long size,
                      long long itemsize, char *data, long long extent,
                      long long stride, double value) {
  for (long long i = 0; i < extent; ++i)
    *reinterpret_cast<double *>(data + i * stride) = value;
  return meminfo || size != extent || itemsize != 8;
}
EXPORT int numba_status(void *, int status) { return status; }
