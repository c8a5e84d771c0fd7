// Lets g++ compile CUDA source for the stand-in driver, which runs one thread at a time and switches only at barriers.
#pragma once

struct Dimensions {
  unsigned x, y, z;
};

// The driver defines these.
extern "C" Dimensions threadIdx, blockIdx, blockDim, gridDim;
extern "C" void __syncthreads();

#ifndef STAND_IN_DRIVER
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

extern "C" {
double fabs(double), sqrt(double), floor(double), ceil(double), trunc(double), rint(double), fma(double, double, double);
float fabsf(float), sqrtf(float), floorf(float), ceilf(float), truncf(float), rintf(float), fmaf(float, float, float);
float expf(float), logf(float), fminf(float, float);
}

// Off by as much as CUDA allows, so that code which needs more shows.
inline float rsqrtf(float x) { return (float)(1 / sqrt(x)) * (1 + 0x1p-23f); }
inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline int __double2hiint(double x) { return __builtin_bit_cast(unsigned long long, x) >> 32; }
inline int __double2loint(double x) { return __builtin_bit_cast(unsigned long long, x); }
inline double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, (unsigned long long)(unsigned)high << 32 | (unsigned)low);
}
// Unlike x86, a GPU saturates.
inline int __double2int_rz(double x) { return x >= 0x1p31 ? 0x7fffffff : x > -0x1p31 ? (int)x : (int)0x80000000; }
inline int __float2int_rz(float x) { return x == x ? __double2int_rz(x) : 0; }

struct float4 {
  float x, y, z, w;
};

struct uchar4 {
  unsigned char x, y, z, w;
};

template <class T> T __ldg(const T* cell) { return *cell; }

#define ATOMIC(name, updated)                                   \
  template <class T, class Value> T name(T* cell, Value value) { \
    T old = *cell;                                              \
    *cell = updated;                                            \
    return old;                                                 \
  }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)

// PTX's atom.add.f32 on global memory takes subnormal operands and results as zeros of their sign.
inline float flushed(float x) { return __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; }
template <class Value> float atomicAdd(float* cell, Value value) {
  float old = *cell;
  *cell = flushed(flushed(old) + flushed(value));
  return old;
}

inline unsigned atomicCAS(unsigned* cell, unsigned expected, unsigned value) {
  unsigned old = *cell;
  if (old == expected) *cell = value;
  return old;
}

template <int...> struct Indices {};

template <class... Parameters, int... k> void call_with(void (*kernel)(Parameters...), void** pointers, Indices<k...>) {
  kernel(*(Parameters*)pointers[k]...);
}

template <class... Parameters> void call_with(void (*kernel)(Parameters...), void** pointers) {
  call_with(kernel, pointers, Indices<__integer_pack(sizeof...(Parameters))...>{});
}

// The driver finds a kernel as `enter_NAME`.
#define ENTRY(name) \
  extern "C" void enter_##name(void** pointers) { call_with(name, pointers); }
#endif
