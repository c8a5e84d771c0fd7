import { HEIGHT, project, WIDTH } from './projection.ts';

type Colour = [red: number, green: number, blue: number];

const RAMP: Colour[] = [
  [5, 6, 20],
  [20, 18, 66],
  [66, 22, 118],
  [146, 36, 120],
  [226, 76, 72],
  [252, 160, 48],
  [255, 232, 150],
  [255, 255, 255],
];
const GRID_COLOUR: Colour = [17, 21, 46];
// The ramp spans these heats on a logarithmic scale.
const DIMMEST = 60;
const BRIGHTEST = 3e6;

function paintHeat(heat: Float32Array, rgba: Uint8ClampedArray): void {
  const scale = (RAMP.length - 1) / Math.log1p(BRIGHTEST / DIMMEST);
  for (let pixel = 0; pixel < heat.length; pixel++) {
    const level = Math.min(Math.log1p(heat[pixel] / DIMMEST) * scale, RAMP.length - 1);
    const stop = Math.min(Math.floor(level), RAMP.length - 2);
    for (let channel = 0; channel < 3; channel++) {
      const low = RAMP[stop][channel];
      rgba[4 * pixel + channel] = low + (RAMP[stop + 1][channel] - low) * (level - stop);
    }
  }
}

/** Meridians and parallels, which show only where the map is darker than they are. */
function paintGrid(rgba: Uint8ClampedArray): void {
  const plot = ({ x, y }: { x: number; y: number }) => {
    if (x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT) return;
    const at = 4 * (Math.floor(y) * WIDTH + Math.floor(x));
    if (rgba[at + 2] < GRID_COLOUR[2]) rgba.set(GRID_COLOUR, at);
  };
  for (let line = -180; line <= 180; line += 30) {
    for (let along = -180; along <= 180; along += 0.1) {
      plot(project(line, along / 2));
      plot(project(along, line / 2));
    }
  }
}

export function paint(heat: Float32Array): Uint8ClampedArray {
  const rgba = new Uint8ClampedArray(4 * heat.length).fill(255);
  paintHeat(heat, rgba);
  paintGrid(rgba);
  return rgba;
}
