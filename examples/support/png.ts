import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { PNG } from 'pngjs';
import { attempt, readInput } from './command.ts';

export interface Image {
  width: number;
  height: number;
  rgba: Uint8ClampedArray;
}

/** Grey, palette, interlaced and 16-bit files all arrive as 8-bit RGBA. */
export function readImage(path: string): Image {
  const bytes = readInput(path);
  const { width, height, data } = attempt(`${path} is not a PNG file, or is damaged`, () => PNG.sync.read(bytes));
  return { width, height, rgba: new Uint8ClampedArray(data) };
}

export function writeImage(path: string, { width, height, rgba }: Image): void {
  const png = new PNG({ width, height });
  png.data.set(rgba);
  attempt(`Cannot write ${path}`, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, PNG.sync.write(png));
  });
}
