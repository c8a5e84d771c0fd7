import { expect, test } from 'vitest';
import { sumHeat, sumHeatPlainly } from '../../examples/heat-map/heat.ts';
import { HEIGHT, project, WIDTH } from '../../examples/heat-map/projection.ts';
import { REACH, sortIntoTiles, TILE } from '../../examples/heat-map/tiles.ts';

test('tiles lose no glow, and the kernel equals the plain loops', () => {
  const [across, down] = [4, 3];
  const width = across * TILE;
  const cities = Array.from({ length: 40 }, (_, k) => ({ x: k * 3.7 - 10, y: (k * 29.3) % 100, people: 1000 + k }));
  const tiles = sortIntoTiles(cities, across, down);
  const [heat, plain] = [sumHeat, sumHeatPlainly].map((sum) => {
    const out = new Float32Array(width * down * TILE);
    sum(tiles, out);
    return out;
  });
  expect(heat).toEqual(plain);

  const worstError = heat.reduce((worst, value, pixel) => {
    const everyCity = cities.reduce((sum, { x, y, people }) => {
      const distance = Math.hypot(x - (pixel % width), y - Math.floor(pixel / width));
      return distance < REACH ? sum + people * ((1 - (distance / REACH) ** 2) / (0.6 + distance ** 2)) ** 2 : sum;
    }, 0);
    return Math.max(worst, Math.abs(value - everyCity) / (1e-6 + everyCity));
  }, 0);
  expect(worstError).toBeLessThan(1e-6);
});

test.for([
  ['Honolulu', -157.86, 21.31],
  ['Ushuaia', -68.3, -54.8],
  ['Tromsø', 18.96, 69.65],
  ['Suva', 178.44, -18.14],
])('%s is on the map', ([, longitude, latitude]) => {
  const { x, y } = project(longitude, latitude);
  expect([x > 0, x < WIDTH, y > 0, y < HEIGHT]).toEqual([true, true, true, true]);
});
