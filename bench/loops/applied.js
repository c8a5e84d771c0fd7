// Six loops from other fields, which show whether a gain on the classic ten is general.
import { parallel } from 'lanewise';

const EARTH_RADIUS = 6371;
const RADIANS = Math.PI / 180;

export function fir(n, tapCount, signal, taps, out) {
  for (const i of parallel(n)) {
    let sum = 0;
    for (let k = 0; k < tapCount; k++) sum += taps[k] * signal[i + k];
    out[i] = sum;
  }
}

/** Binary search: the place of each query in a sorted array. */
export function search(n, count, sorted, queries, out) {
  for (const i of parallel(n)) {
    const query = queries[i];
    let low = 0;
    let high = count;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < query) low = middle + 1;
      else high = middle;
    }
    out[i] = low;
  }
}

/** Whether each point lies in a polygon, by counting the edges that a ray crosses. */
export function polygon(n, corners, cornerX, cornerY, pointX, pointY, out) {
  for (const i of parallel(n)) {
    const x = pointX[i];
    const y = pointY[i];
    let inside = false;
    for (let a = 0, b = corners - 1; a < corners; b = a++) {
      if (cornerY[a] > y !== cornerY[b] > y) {
        const crossing = cornerX[a] + ((cornerX[b] - cornerX[a]) * (y - cornerY[a])) / (cornerY[b] - cornerY[a]);
        if (x < crossing) inside = !inside;
      }
    }
    out[i] = inside ? 1 : 0;
  }
}

export function haversine(n, fromLatitude, fromLongitude, toLatitude, toLongitude, out) {
  for (const i of parallel(n)) {
    const north = Math.sin(0.5 * RADIANS * (toLatitude[i] - fromLatitude[i]));
    const east = Math.sin(0.5 * RADIANS * (toLongitude[i] - fromLongitude[i]));
    const h = north * north + Math.cos(RADIANS * fromLatitude[i]) * Math.cos(RADIANS * toLatitude[i]) * east * east;
    out[i] = 2 * EARTH_RADIUS * Math.asin(Math.sqrt(h));
  }
}

/** The yield of each bond, by Newton's method on its discount factor. */
export function newton(n, periods, price, coupon, out) {
  for (const i of parallel(n)) {
    let discount = 1;
    for (let step = 0; step < 50; step++) {
      let value = 100 + coupon[i];
      let slope = 0;
      for (let period = 1; period < periods; period++) {
        slope = slope * discount + value;
        value = value * discount + coupon[i];
      }
      const change = (value * discount - price[i]) / (slope * discount + value);
      discount -= change;
      if (Math.abs(change) < 1e-10) break;
    }
    out[i] = 1 / discount - 1;
  }
}

export function matmul(n, a, b, out) {
  for (const row of parallel(n)) {
    for (const column of parallel(n)) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
      out[row * n + column] = sum;
    }
  }
}
