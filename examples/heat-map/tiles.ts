/** The side of a tile, in pixels. */
export const TILE = 32;
/** How far a city's glow reaches, in pixels. */
export const REACH = 20;

export interface City {
  x: number;
  y: number;
  people: number;
}

/** The cities that light each tile. Those of tile `t` stand at `starts[t]` up to `starts[t + 1]`. */
export interface Tiles {
  across: number;
  down: number;
  starts: Int32Array;
  x: Float64Array;
  y: Float64Array;
  people: Float64Array;
}

function* tilesInReach(position: number, count: number) {
  const last = Math.min(Math.floor((position + REACH) / TILE), count - 1);
  for (let tile = Math.max(Math.floor((position - REACH) / TILE), 0); tile <= last; tile++) yield tile;
}

export function sortIntoTiles(cities: City[], across: number, down: number): Tiles {
  const lists = Array.from({ length: across * down }, (): City[] => []);
  for (const city of cities) {
    for (const row of tilesInReach(city.y, down)) {
      for (const column of tilesInReach(city.x, across)) lists[row * across + column].push(city);
    }
  }
  const starts = new Int32Array(lists.length + 1);
  for (const [tile, list] of lists.entries()) starts[tile + 1] = starts[tile] + list.length;
  const sorted = lists.flat();
  const field = (name: keyof City) => new Float64Array(sorted.map((city) => city[name]));
  return { across, down, starts, x: field('x'), y: field('y'), people: field('people') };
}
