// A square of a kept picture, which is followed into later ones to see how its colour has changed.
import { TOE } from "./curve.js";

/** @import { Thumbnail } from "./thumbnail.js" */

export const BLOCK = 6;
const AREA = BLOCK * BLOCK;
// Shades with a smaller variance than this are plain, and one plain thing cannot be told from another.
const PLAIN = 0.025 ** 2;
// A block is found if what differs is under this share of the variance.
const ALIKE = 0.15;
// Above the first level a channel may be clipped, and below the second it is mostly noise.
const BRIGHTEST = 250, DARKEST = 3;
const square = new Float32Array(AREA);

/**
 * Reads a block into `square` from between a plane's pixels, and returns its mean.
 * @param {Float32Array} plane
 * @param {number} width
 * @param {number} x
 * @param {number} y
 */
function read(plane, width, x, y) {
  const right = x - (x | 0), below = y - (y | 0), d = right * below, c = below - d, b = right - d, a = 1 - right - c;
  let sum = 0;
  for (let row = 0, to = 0; row < BLOCK; row++) {
    for (let at = ((y | 0) + row) * width + (x | 0), end = at + BLOCK; at < end; at++, to++) {
      sum += square[to] = a * plane[at] + b * plane[at + 1] + c * plane[at + width] + d * plane[at + width + 1];
    }
  }
  return sum / AREA;
}

/**
 * Returns a square's light in each channel, as `exposed` counts it, or null if the camera could not record that.
 * @param {Thumbnail} picture
 * @param {number} x
 * @param {number} y
 */
function lightAt({ planes, width }, x, y) {
  const light = [];
  for (const plane of planes) {
    const mean = read(plane, width, x, y);
    let clipped = 0;
    for (let at = 0; at < AREA; at++) clipped += +(square[at] > BRIGHTEST);
    if (mean < DARKEST || clipped > AREA / 12) return null;
    light.push(mean > 10.3 ? Math.log(mean / 255 + TOE) : Math.log(1.055) + Math.log(mean / 255 / 12.92) / 2.4);
  }
  return light;
}

export class Block {
  /** How far it has moved. */
  x = 0;
  y = 0;

  /**
   * @param {Thumbnail} picture
   * @param {number} left
   * @param {number} top
   */
  constructor(picture, left, top) {
    const { shades, width } = picture;
    const centred = (/** @type {number} */ x, /** @type {number} */ y) => {
      const mean = read(shades, width, left + x, top + y);
      return square.map((shade) => shade - mean);
    };
    const slope = (/** @type {number} */ x, /** @type {number} */ y) => {
      const before = centred(-x, -y);
      return centred(x, y).map((shade, at) => shade - before[at]);
    };
    const dot = (/** @type {Float32Array} */ one, /** @type {Float32Array} */ other) => one.reduce((sum, each, at) => sum + each * other[at], 0);
    this.left = left;
    this.top = top;
    this.light = lightAt(picture, left, top);
    this.shades = centred(0, 0);
    this.across = slope(0.5, 0);
    this.down = slope(0, 0.5);
    this.variance = dot(this.shades, this.shades) / AREA;
    this.isPlain = this.variance < PLAIN;
    // The damping keeps a block from sliding along an edge.
    const [xx, xy, yy] = [dot(this.across, this.across), dot(this.across, this.down), dot(this.down, this.down)], damping = 0.03 * (xx + yy) + 0.002;
    this.inverse = [yy + damping, -xy, xx + damping].map((each) => each / ((xx + damping) * (yy + damping) - xy * xy));
  }

  /**
   * Returns the variance by which it differs from a picture at a shift. `square` keeps the differences.
   * @param {Thumbnail} picture
   * @param {number} x
   * @param {number} y
   */
  miss({ shades, width, height }, x, y) {
    const left = this.left + x, top = this.top + y;
    if (!(left >= 0 && top >= 0 && left < width - BLOCK && top < height - BLOCK)) return Infinity;
    const mean = read(shades, width, left, top);
    let sum = 0;
    for (let at = 0; at < AREA; at++) sum += (square[at] -= mean + this.shades[at]) ** 2;
    return sum / AREA;
  }

  /**
   * Moves to the best of these shifts, aligns itself by Lucas-Kanade unless it is plain, and says whether it is there.
   * @param {Thumbnail} picture
   * @param {number[]} shifts Each one's X and Y.
   */
  find(picture, shifts) {
    const { across, down, inverse } = this;
    let least = Infinity;
    for (let at = 0; at < shifts.length; at += 2) {
      const miss = this.miss(picture, shifts[at], shifts[at + 1]);
      if (miss < least || !at) [least, this.x, this.y] = [miss, shifts[at], shifts[at + 1]];
    }
    if (this.isPlain) return least < PLAIN / 2;
    for (let step = 0; step < 4 && (least = this.miss(picture, this.x, this.y)) < Infinity; step++) {
      let x = 0, y = 0;
      for (let at = 0; at < AREA; at++) {
        x += across[at] * square[at];
        y += down[at] * square[at];
      }
      const right = inverse[0] * x + inverse[1] * y, below = inverse[1] * x + inverse[2] * y;
      if (step === 3 || Math.abs(right) + Math.abs(below) < 0.1) break;
      this.x -= right;
      this.y -= below;
    }
    return least < 2 * ALIKE * this.variance;
  }

  /**
   * Returns the gain since it was kept, where it has just been found, or null if that cannot be measured.
   * @param {Thumbnail} picture
   */
  gain(picture) {
    const { light } = this;
    return light && lightAt(picture, this.left + this.x, this.top + this.y)?.map((each, channel) => each - light[channel]);
  }
}
