// The loops of classic.js in C with OpenMP SIMD hints.
#include <math.h>
#include <stdint.h>
#define R restrict

void mandelbrot(int width, int height, int limit, int *R out) {
  for (int y = 0; y < height; y++)
#pragma omp simd
    for (int x = 0; x < width; x++) {
      float cr = -2 + (3.0f * x) / width, ci = -1 + (2.0f * y) / height, zr = cr, zi = ci;
      int n = 0;
      for (; n < limit; n++) {
        if (zr * zr + zi * zi > 4) break;
        float t = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = t;
      }
      out[y * width + x] = n;
    }
}

static inline float normalCdf(float x) {
  float k = 1 / (1 + 0.2316419f * fabsf(x));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float w = 1 - 0.39894228f * expf(-0.5f * x * x) * poly;
  return x < 0 ? 1 - w : w;
}

void blackscholes(int n, float *R spot, float *R strike, float *R years, float rate, float vol, float *R out) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    float spread = vol * sqrtf(years[i]);
    float d1 = (logf(spot[i] / strike[i]) + (rate + 0.5f * vol * vol) * years[i]) / spread;
    out[i] = spot[i] * normalCdf(d1) - strike[i] * expf(-rate * years[i]) * normalCdf(d1 - spread);
  }
}

void nbody(int n, float *R x, float *R y, float *R z, float *R mass, float *R out) {
  for (int i = 0; i < n; i++) {
    float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (int j = 0; j < n; j++) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
      float pull = mass[j] / (r2 * sqrtf(r2));
      ax += dx * pull; ay += dy * pull; az += dz * pull;
    }
    out[i] = ax; out[n + i] = ay; out[2 * n + i] = az;
  }
}

static inline float sceneDistance(float x, float y, float z) {
  return fminf(sqrtf(x * x + y * y + (z - 4) * (z - 4)) - 1, y + 1);
}

void raymarch(int width, int height, float *R out) {
  for (int y = 0; y < height; y++)
#pragma omp simd
    for (int x = 0; x < width; x++) {
      float u = (x - 0.5f * width) / height, v = (0.5f * height - y) / height;
      float scale = 1 / sqrtf(u * u + v * v + 1), t = 0;
      for (int step = 0; step < 64; step++) {
        float d = sceneDistance(u * scale * t, v * scale * t, scale * t);
        if (d < 0.001f || t > 20) break;
        t += d;
      }
      out[y * width + x] = fminf(t, 20);
    }
}

void stencil(int width, int height, float *R src, float *R out) {
  for (int y = 1; y < height - 1; y++)
#pragma omp simd
    for (int x = 1; x < width - 1; x++) {
      int p = y * width + x;
      out[p] = 0.5f * src[p] + 0.125f * (src[p - 1] + src[p + 1] + src[p - width] + src[p + width]);
    }
}

double dot(int n, double *R x, double *R y) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i] * y[i];
  return sum;
}

void kmeans(int n, int k, int dims, double *R points, double *R centres, int *R out) {
  for (int i = 0; i < n; i++) {
    double best = 1e30;
    int label = 0;
    for (int c = 0; c < k; c++) {
      double distance = 0;
      for (int d = 0; d < dims; d++) {
        double delta = points[i * dims + d] - centres[c * dims + d];
        distance += delta * delta;
      }
      if (distance < best) { best = distance; label = c; }
    }
    out[i] = label;
  }
}

void grayscale(int n, uint8_t *R rgba, uint8_t *R out) {
#pragma omp simd
  for (int i = 0; i < n; i++) out[i] = (77 * rgba[4 * i] + 150 * rgba[4 * i + 1] + 29 * rgba[4 * i + 2]) >> 8;
}

static inline uint32_t mix(uint32_t h) {
  h = (h ^ (h >> 16)) * 0x85ebca6b;
  h = (h ^ (h >> 13)) * 0xc2b2ae35;
  return h ^ (h >> 16);
}

void hash(int n, uint32_t *R keys, uint32_t *R out) {
#pragma omp simd
  for (int i = 0; i < n; i++) {
    uint32_t h = keys[i];
    for (int r = 0; r < 8; r++) h = mix(h ^ r);
    out[i] = h;
  }
}

void spmv(int n, int *R starts, int *R columns, double *R values, double *R x, double *R out) {
  for (int row = 0; row < n; row++) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    out[row] = sum;
  }
}
