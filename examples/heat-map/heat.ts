import { kernel, parallel } from 'lanewise';
import { REACH, TILE, type Tiles } from './tiles.ts';

const FADE_RATE = 1 / REACH ** 2;

/** A bright core with a long tail, which fades to nothing at REACH. */
function glow(squaredDistance: number): number {
  const fade = Math.max(1 - squaredDistance * FADE_RATE, 0);
  const spread = 0.6 + squaredDistance;
  return (fade * fade) / (spread * spread);
}

function heatAt(x: number, y: number, tile: number, tiles: Tiles): number {
  let heat = 0;
  for (let city = tiles.starts[tile]; city < tiles.starts[tile + 1]; city++) {
    const dx = tiles.x[city] - x;
    const dy = tiles.y[city] - y;
    heat += tiles.people[city] * glow(dx * dx + dy * dy);
  }
  return heat;
}

/** The pixels of the innermost loop share a tile, so all lanes walk the same cities together. */
export const sumHeat = kernel((tiles: Tiles, heat: Float32Array) => {
  const width = tiles.across * TILE;
  for (const y of parallel(tiles.down * TILE)) {
    for (const column of parallel(tiles.across)) {
      for (const offset of parallel(TILE)) {
        const x = column * TILE + offset;
        heat[y * width + x] = heatAt(x, y, Math.floor(y / TILE) * tiles.across + column, tiles);
      }
    }
  }
});

/** The same work in plain `for` loops, to compare with. */
export function sumHeatPlainly(tiles: Tiles, heat: Float32Array): void {
  const width = tiles.across * TILE;
  for (let y = 0; y < tiles.down * TILE; y++) {
    for (let column = 0; column < tiles.across; column++) {
      for (let offset = 0; offset < TILE; offset++) {
        const x = column * TILE + offset;
        heat[y * width + x] = heatAt(x, y, Math.floor(y / TILE) * tiles.across + column, tiles);
      }
    }
  }
}
