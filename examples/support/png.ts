import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { PNG } from 'pngjs';
import { attempt, fail, readInput } from './command.ts';

export interface Image {
  width: number;
  height: number;
  rgba: Uint8ClampedArray;
}

const LAST_CHUNK = Buffer.from('0000000049454e44ae426082', 'hex');

/** Grey, palette, interlaced and 16-bit files all arrive as 8-bit RGBA. */
export function readImage(path: string): Image {
  const bytes = readInput(path);
  const problem = `${path} is not a PNG file, or is damaged`;
  // Some programs append data of their own, which the decoder would refuse.
  const end = bytes.indexOf(LAST_CHUNK);
  if (end < 0) fail(problem);
  const { width, height, data } = attempt(problem, () => PNG.sync.read(bytes.subarray(0, end + LAST_CHUNK.length)));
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
