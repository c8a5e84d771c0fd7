// The bit operations as loops that are right by inspection.

export function highBit(value, below = 32) {
  for (let position = Math.min(below, 32) - 1; position >= 0; position--) {
    if ((value >>> position) & 1) return position;
  }
  return -1;
}

export function ceilLog2(value) {
  let exponent = 0;
  for (let power = 1; power < value; power *= 2) exponent++;
  return exponent;
}

export function powerOfTwoAbove(value) {
  let power = 1;
  while (power <= value) power *= 2;
  return power;
}

export function powerOfTwoAtLeast(value) {
  let power = 1;
  while (power < value) power *= 2;
  return power;
}
