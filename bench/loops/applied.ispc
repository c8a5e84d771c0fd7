// The loops of applied.js in idiomatic ISPC. A double constant ends in `d`.
#define U uniform

export void fir(U int n, U int tapCount, U float signal[], U float taps[], U float out[]) {
  foreach (i = 0 ... n) {
    float sum = 0;
    for (U int k = 0; k < tapCount; k++) sum += taps[k] * signal[i + k];
    out[i] = sum;
  }
}

export void search(U int n, U int count, U int sorted[], U int queries[], U int out[]) {
  foreach (i = 0 ... n) {
    int query = queries[i], low = 0, high = count;
    while (low < high) {
      int middle = (low + high) >> 1;
      if (sorted[middle] < query) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
}

export void polygon(U int n, U int corners, U double cornerX[], U double cornerY[], U double pointX[],
                    U double pointY[], U unsigned int8 out[]) {
  foreach (i = 0 ... n) {
    double x = pointX[i], y = pointY[i];
    bool inside = false;
    for (U int a = 0, b = corners - 1; a < corners; b = a++) {
      if ((cornerY[a] > y) != (cornerY[b] > y)) {
        double crossing = cornerX[a] + (cornerX[b] - cornerX[a]) * (y - cornerY[a]) / (cornerY[b] - cornerY[a]);
        if (x < crossing) inside = !inside;
      }
    }
    out[i] = inside ? 1 : 0;
  }
}

export void haversine(U int n, U double fromLatitude[], U double fromLongitude[], U double toLatitude[],
                      U double toLongitude[], U double out[]) {
  const U double radians = 3.141592653589793d / 180;
  foreach (i = 0 ... n) {
    double north = sin(0.5d * radians * (toLatitude[i] - fromLatitude[i]));
    double east = sin(0.5d * radians * (toLongitude[i] - fromLongitude[i]));
    double h = north * north + cos(radians * fromLatitude[i]) * cos(radians * toLatitude[i]) * east * east;
    out[i] = 2 * 6371 * asin(sqrt(h));
  }
}

export void newton(U int n, U int periods, U double price[], U double coupon[], U double out[]) {
  foreach (i = 0 ... n) {
    double discount = 1, payment = coupon[i];
    for (U int step = 0; step < 50; step++) {
      double value = 100 + payment, slope = 0;
      for (U int period = 1; period < periods; period++) {
        slope = slope * discount + value;
        value = value * discount + payment;
      }
      double change = (value * discount - price[i]) / (slope * discount + value);
      discount -= change;
      if (abs(change) < 1e-10) break;
    }
    out[i] = 1 / discount - 1;
  }
}

export void matmul(U int n, U float a[], U float b[], U float out[]) {
  for (U int row = 0; row < n; row++) foreach (column = 0 ... n) {
    float sum = 0;
    for (U int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    out[row * n + column] = sum;
  }
}
