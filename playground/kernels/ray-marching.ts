// Classes and objects that live within an iteration become plain numbers.
import { kernel, parallel } from 'lanewise';

class Vector {
  x: number;
  y: number;
  z: number;

  constructor(x: number, y: number, z: number) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  get length() {
    return Math.sqrt(this.x * this.x + this.y * this.y + this.z * this.z);
  }

  along(way: Vector, t: number) {
    return new Vector(this.x + way.x * t, this.y + way.y * t, this.z + way.z * t);
  }
}

const EYE = new Vector(0.6, 2.4, 0);
const SUN = new Vector(0.48, 0.8, -0.36);
const FAR = 40;

/** The distance to a floor with a ball on every third tile. */
function distance({ x, y, z }: Vector) {
  const offset = new Vector(x - 3 * Math.round(x / 3), y - 0.7, z - 3 * Math.round(z / 3));
  return Math.min(offset.length - 0.7, y);
}

export default kernel((pixels: Uint8ClampedArray, width: number, height: number) => {
  for (const row of parallel(height)) {
    for (const column of parallel(width)) {
      const ray = new Vector((column - width / 2) / height, 0.2 - row / height, 1);
      const scale = 1 / ray.length;
      let t = 0;
      for (let steps = 0; steps < 96 && t < FAR; steps++) {
        const gap = distance(EYE.along(ray, t * scale));
        if (gap < 0.001 * t) break;
        t += gap;
      }
      const hit = EYE.along(ray, t * scale);
      const light = Math.max(0, (distance(hit.along(SUN, 0.15)) - distance(hit)) / 0.15);
      const fog = Math.min(1, t / FAR);
      const shade = (0.15 + 0.85 * light) * (1 - fog);
      const isBall = hit.y > 0.05;
      const at = 4 * (row * width + column);
      pixels[at] = (isBall ? 255 : 215) * shade + 190 * fog;
      pixels[at + 1] = (isBall ? 110 : 215) * shade + 215 * fog;
      pixels[at + 2] = (isBall ? 60 : 205) * shade + 245 * fog;
      pixels[at + 3] = 255;
    }
  }
});
