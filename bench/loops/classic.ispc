// The loops of classic.js in idiomatic ISPC.
#define U uniform

export void mandelbrot(U int width, U int height, U int limit, U int out[]) {
  for (U int y = 0; y < height; y++) foreach (x = 0 ... width) {
    float cr = -2 + (3.0f * x) / width, ci = -1 + (2.0f * y) / height;
    float zr = cr, zi = ci;
    int n = 0;
    for (; n < limit; n++) {
      if (zr * zr + zi * zi > 4) break;
      float t = zr * zr - zi * zi + cr, u = 2 * zr * zi + ci;
      unmasked { zi = u; zr = t; }
    }
    out[y * width + x] = n;
  }
}

static inline float normalCdf(float x) {
  float k = 1 / (1 + 0.2316419f * abs(x));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float w = 1 - 0.39894228f * exp(-0.5f * x * x) * poly;
  return x < 0 ? 1 - w : w;
}

export void blackscholes(U int n, U float spot[], U float strike[], U float years[], U float rate, U float vol, U float out[]) {
  foreach (i = 0 ... n) {
    float spread = vol * sqrt(years[i]);
    float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * vol * vol) * years[i]) / spread;
    out[i] = spot[i] * normalCdf(d1) - strike[i] * exp(-rate * years[i]) * normalCdf(d1 - spread);
  }
}

export void nbody(U int n, U float x[], U float y[], U float z[], U float mass[], U float out[]) {
  foreach (i = 0 ... n) {
    float ax = 0, ay = 0, az = 0, xi = x[i], yi = y[i], zi = z[i];
    for (U int j = 0; j < n; j++) {
      float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
      float r2 = dx * dx + dy * dy + dz * dz + 0.01f;
      float pull = mass[j] / (r2 * sqrt(r2));
      ax += dx * pull; ay += dy * pull; az += dz * pull;
    }
    out[i] = ax; out[n + i] = ay; out[2 * n + i] = az;
  }
}

static inline float sceneDistance(float x, float y, float z) {
  return min(sqrt(x * x + y * y + (z - 4) * (z - 4)) - 1, y + 1);
}

export void raymarch(U int width, U int height, U float out[]) {
  for (U int y = 0; y < height; y++) foreach (x = 0 ... width) {
    float u = (x - 0.5f * width) / height;
    U float v = (0.5f * height - y) / height;
    float scale = 1 / sqrt(u * u + v * v + 1), t = 0;
    for (U int step = 0; step < 64; step++) {
      float d = sceneDistance(u * scale * t, v * scale * t, scale * t);
      if (d < 0.001f || t > 20) break;
      t += d;
    }
    out[y * width + x] = min(t, 20.0f);
  }
}

export void stencil(U int width, U int height, U float src[], U float out[]) {
  for (U int y = 1; y < height - 1; y++) foreach (x = 1 ... width - 1) {
    int p = y * width + x;
    out[p] = 0.5f * src[p] + 0.125f * (src[p - 1] + src[p + 1] + src[p - width] + src[p + width]);
  }
}

export U double dot(U int n, U double x[], U double y[]) {
  double sum = 0;
  foreach (i = 0 ... n) sum += x[i] * y[i];
  return reduce_add(sum);
}

export void kmeans(U int n, U int k, U int dims, U double points[], U double centres[], U int out[]) {
  foreach (i = 0 ... n) {
    double best = 1e30;
    int label = 0;
    for (U int c = 0; c < k; c++) {
      double distance = 0;
      for (U int d = 0; d < dims; d++) {
        double delta = points[i * dims + d] - centres[c * dims + d];
        distance += delta * delta;
      }
      if (distance < best) { best = distance; label = c; }
    }
    out[i] = label;
  }
}

export void grayscale(U int n, U unsigned int32 rgba[], U unsigned int8 out[]) {
  foreach (i = 0 ... n) {
    unsigned int32 p = rgba[i];
    out[i] = (77 * (p & 255) + 150 * ((p >> 8) & 255) + 29 * ((p >> 16) & 255)) >> 8;
  }
}

static inline unsigned int mix(unsigned int h) {
  h = (h ^ (h >> 16)) * 0x85ebca6b;
  h = (h ^ (h >> 13)) * 0xc2b2ae35;
  return h ^ (h >> 16);
}

export void hash(U int n, U unsigned int keys[], U unsigned int out[]) {
  foreach (i = 0 ... n) {
    unsigned int h = keys[i];
    for (U int r = 0; r < 8; r++) h = mix(h ^ r);
    out[i] = h;
  }
}

export void spmv(U int n, U int starts[], U int columns[], U double values[], U double x[], U double out[]) {
  foreach (row = 0 ... n) {
    double sum = 0;
    int end = starts[row + 1];
    for (int k = starts[row]; k < end; k++) sum += values[k] * x[columns[k]];
    out[row] = sum;
  }
}
