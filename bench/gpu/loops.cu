// The ten classic loops as a CUDA programmer would write them: a thread for each element, and no bounds checks.
#define INDEX(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

// Every launch has this many threads in a block.
constexpr int BLOCK = 256;

extern "C" __global__ void
mandelbrot(int width, int height, int limit, int* out) {
  int x = INDEX(x), y = INDEX(y);
  if (x >= width || y >= height) return;
  float cr = -2 + 3.0f * x / width, ci = -1 + 2.0f * y / height, zr = cr, zi = ci;
  int n = 0;
  for (; n < limit && zr * zr + zi * zi <= 4; n++) {
    float t = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = t;
  }
  out[y * width + x] = n;
}

static __device__ float normal_cdf(float x) {
  float k = 1 / (1 + 0.2316419f * fabsf(x));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float w = 1 - 0.39894228f * expf(-0.5f * x * x) * poly;
  return x < 0 ? 1 - w : w;
}

extern "C" __global__ void
blackscholes(int n, const float* __restrict__ spot, const float* __restrict__ strike,
                    const float* __restrict__ years, float rate, float vol, float* __restrict__ out) {
  int i = INDEX(x);
  if (i >= n) return;
  float spread = vol * sqrtf(years[i]);
  float d1 = (logf(spot[i] / strike[i]) + (rate + 0.5f * vol * vol) * years[i]) / spread;
  out[i] = spot[i] * normal_cdf(d1) - strike[i] * expf(-rate * years[i]) * normal_cdf(d1 - spread);
}

// A block loads each tile of bodies once, into shared memory.
extern "C" __global__ void
nbody(int n, const float* __restrict__ x, const float* __restrict__ y, const float* __restrict__ z,
             const float* __restrict__ mass, float* __restrict__ out) {
  __shared__ float4 tile[BLOCK];
  int i = INDEX(x), own = min(i, n - 1);
  float px = x[own], py = y[own], pz = z[own], ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += BLOCK) {
    int j = first + threadIdx.x;
    tile[threadIdx.x] = j < n ? float4{x[j], y[j], z[j], mass[j]} : float4{};
    __syncthreads();
#pragma unroll 16
    for (int k = 0; k < BLOCK; k++) {
      float dx = tile[k].x - px, dy = tile[k].y - py, dz = tile[k].z - pz;
      float r = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f), pull = tile[k].w * r * r * r;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    __syncthreads();
  }
  if (i >= n) return;
  out[i] = ax;
  out[n + i] = ay;
  out[2 * n + i] = az;
}

extern "C" __global__ void
raymarch(int width, int height, float* out) {
  int x = INDEX(x), y = INDEX(y);
  if (x >= width || y >= height) return;
  float u = (x - 0.5f * width) / height, v = (0.5f * height - y) / height;
  float scale = rsqrtf(u * u + v * v + 1), t = 0;
  for (int step = 0; step < 64; step++) {
    float px = u * scale * t, py = v * scale * t, pz = scale * t - 4;
    float d = fminf(sqrtf(px * px + py * py + pz * pz) - 1, py + 1);
    if (d < 0.001f || t > 20) break;
    t += d;
  }
  out[y * width + x] = fminf(t, 20);
}

extern "C" __global__ void
stencil(int width, int height, const float* __restrict__ src, float* __restrict__ out) {
  int x = INDEX(x), y = INDEX(y), p = y * width + x;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  out[p] = 0.5f * src[p] + 0.125f * (src[p - 1] + src[p + 1] + src[p - width] + src[p + width]);
}

// Each block leaves one partial sum for the host.
extern "C" __global__ void
dot(int n, const double* __restrict__ x, const double* __restrict__ y, double* __restrict__ sums) {
  __shared__ double tree[BLOCK];
  double sum = 0;
  for (int i = INDEX(x); i < n; i += gridDim.x * BLOCK) sum += x[i] * y[i];
  tree[threadIdx.x] = sum;
  for (int span = BLOCK / 2; span > 0; span /= 2) {
    __syncthreads();
    if (threadIdx.x < span) tree[threadIdx.x] += tree[threadIdx.x + span];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = tree[0];
}

// Written for the eight dimensions of its input, so that a point stays in registers.
extern "C" __global__ void
kmeans(int n, int k, int, const double* __restrict__ points, const double* __restrict__ centres,
              int* __restrict__ out) {
  constexpr int DIMS = 8;
  int i = INDEX(x), label = 0;
  if (i >= n) return;
  double point[DIMS], best = 1e300;
  for (int d = 0; d < DIMS; d++) point[d] = points[i * DIMS + d];
  for (int c = 0; c < k; c++) {
    double distance = 0;
    for (int d = 0; d < DIMS; d++) {
      double delta = point[d] - centres[c * DIMS + d];
      distance += delta * delta;
    }
    if (distance < best) {
      best = distance;
      label = c;
    }
  }
  out[i] = label;
}

extern "C" __global__ void
grayscale(int n, const uchar4* __restrict__ rgba, unsigned char* __restrict__ out) {
  int i = INDEX(x);
  if (i >= n) return;
  uchar4 pixel = rgba[i];
  out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

extern "C" __global__ void
hash(int n, const unsigned* __restrict__ keys, unsigned* __restrict__ out) {
  int i = INDEX(x);
  if (i >= n) return;
  unsigned h = keys[i];
  for (unsigned round = 0; round < 8; round++) {
    h ^= round;
    h = (h ^ h >> 16) * 0x85ebca6b;
    h = (h ^ h >> 13) * 0xc2b2ae35;
    h ^= h >> 16;
  }
  out[i] = h;
}

extern "C" __global__ void
spmv(int n, const int* __restrict__ starts, const int* __restrict__ columns, const double* __restrict__ values,
            const double* __restrict__ x, double* __restrict__ out) {
  int row = INDEX(x);
  if (row >= n) return;
  double sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  out[row] = sum;
}
