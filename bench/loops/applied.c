// The loops of applied.js in C with OpenMP SIMD hints.
#include <math.h>
#include <stdint.h>
#define R restrict

// GCC vectorises inner loops best, so the samples go innermost, in blocks that stay in the cache.
void fir(int n, int tapCount, float *R signal, float *R taps, float *R out) {
  for (int start = 0; start < n; start += 1024) {
    int end = start + 1024 < n ? start + 1024 : n;
    for (int i = start; i < end; i++) out[i] = 0;
    for (int k = 0; k < tapCount; k++)
#pragma omp simd
      for (int i = start; i < end; i++) out[i] += taps[k] * signal[i + k];
  }
}

void search(int n, int count, int *R sorted, int *R queries, int *R out) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    int query = queries[i], low = 0, high = count;
    while (low < high) {
      int middle = (low + high) >> 1, below = sorted[middle] < query;
      low = below ? middle + 1 : low;
      high = below ? high : middle;
    }
    out[i] = low;
  }
}

// Without branches and with the closing edge apart, so that the loop over edges vectorises.
static inline int crosses(double x, double y, double ax, double ay, double bx, double by) {
  return ((ay > y) != (by > y)) & (x < ax + (bx - ax) * (y - ay) / (by - ay));
}

void polygon(int n, int corners, double *R cornerX, double *R cornerY, double *R pointX, double *R pointY,
             uint8_t *R out) {
  for (int i = 0; i < n; i++) {
    double x = pointX[i], y = pointY[i];
    long crossings = crosses(x, y, cornerX[0], cornerY[0], cornerX[corners - 1], cornerY[corners - 1]);
#pragma omp simd reduction(+ : crossings)
    for (int a = 1; a < corners; a++) crossings += crosses(x, y, cornerX[a], cornerY[a], cornerX[a - 1], cornerY[a - 1]);
    out[i] = crossings & 1;
  }
}

void haversine(int n, double *R fromLatitude, double *R fromLongitude, double *R toLatitude, double *R toLongitude,
               double *R out) {
  const double radians = M_PI / 180;
#pragma omp simd
  for (int i = 0; i < n; i++) {
    double north = sin(0.5 * radians * (toLatitude[i] - fromLatitude[i]));
    double east = sin(0.5 * radians * (toLongitude[i] - fromLongitude[i]));
    double h = north * north + cos(radians * fromLatitude[i]) * cos(radians * toLatitude[i]) * east * east;
    out[i] = 2 * 6371 * asin(sqrt(h));
  }
}

void newton(int n, int periods, double *R price, double *R coupon, double *R out) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    double discount = 1;
    for (int step = 0; step < 50; step++) {
      double value = 100 + coupon[i], slope = 0;
      for (int period = 1; period < periods; period++) {
        slope = slope * discount + value;
        value = value * discount + coupon[i];
      }
      double change = (value * discount - price[i]) / (slope * discount + value);
      discount -= change;
      if (fabs(change) < 1e-10) break;
    }
    out[i] = 1 / discount - 1;
  }
}

// In the usual i-k-j order, which makes the innermost loop unit-stride.
void matmul(int n, float *R a, float *R b, float *R out) {
  for (int row = 0; row < n; row++) {
    for (int column = 0; column < n; column++) out[row * n + column] = 0;
    for (int k = 0; k < n; k++)
#pragma omp simd
      for (int column = 0; column < n; column++) out[row * n + column] += a[row * n + k] * b[k * n + column];
  }
}
