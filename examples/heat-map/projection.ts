export const WIDTH = 2304;
export const HEIGHT = 1088;

// The view is cropped to where people live: no Antarctica, and little of the Pacific.
const PIXELS_PER_UNIT = 448;
const ORIGIN_X = 1040;
const ORIGIN_Y = 592;

const [A1, A2, A3, A4] = [1.340264, -0.081106, 0.000893, 0.003796];
const SQUASH = Math.sqrt(3) / 2;
const RADIANS = Math.PI / 180;

/** The pixel of a place in the Equal Earth projection. It keeps areas, so densities compare across the map. */
export function project(longitude: number, latitude: number): { x: number; y: number } {
  const t = Math.asin(SQUASH * Math.sin(latitude * RADIANS));
  const north = A1 * t + A2 * t ** 3 + A3 * t ** 7 + A4 * t ** 9;
  const slope = A1 + 3 * A2 * t ** 2 + 7 * A3 * t ** 6 + 9 * A4 * t ** 8;
  const east = (longitude * RADIANS * Math.cos(t)) / (SQUASH * slope);
  return { x: ORIGIN_X + PIXELS_PER_UNIT * east, y: ORIGIN_Y - PIXELS_PER_UNIT * north };
}
