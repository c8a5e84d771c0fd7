// Loops that test one condition twice, with more or less between the tests, and one whose two sides are alike.
import { parallel } from 'lanewise';

function sixStores(n, _level, x, first, second, rows) {
  for (const i of parallel(n)) {
    const positive = x[i] > 0;
    if (positive) first[i] = 1;
    rows[i] = x[i];
    rows[n + i] = x[i];
    rows[2 * n + i] = x[i];
    rows[3 * n + i] = x[i];
    rows[4 * n + i] = x[i];
    rows[5 * n + i] = x[i];
    if (positive) second[i] = 2;
  }
}

function oneRoot(n, _level, x, first, second, rows) {
  for (const i of parallel(n)) {
    const positive = x[i] > 0;
    if (positive) first[i] = 1;
    rows[i] = Math.sqrt(x[i] + 2) / (x[i] + 3);
    if (positive) second[i] = 2;
  }
}

function nothing(n, _level, x, first, second) {
  for (const i of parallel(n)) {
    const positive = x[i] > 0;
    if (positive) first[i] = 1;
    if (positive) second[i] = 2;
  }
}

function uniform(n, level, x, first, second, rows) {
  for (const i of parallel(n)) {
    const raised = level > 0.25;
    if (raised) first[i] = 1;
    rows[i] = x[i];
    if (raised) second[i] = 2;
  }
}

function writtenTwice(n, level, x, first) {
  for (const i of parallel(n)) {
    if (x[i] > 0) first[i] = Math.sqrt(x[i] + 2) / (x[i] + level);
    else first[i] = Math.sqrt(x[i] + 5) / (x[i] + 3);
  }
}

export const LOOPS = {
  'divergent, six stores between': sixStores,
  'divergent, a root and a division between': oneRoot,
  'divergent, nothing between': nothing,
  'uniform, one store between': uniform,
  'both sides written alike': writtenTwice,
};
