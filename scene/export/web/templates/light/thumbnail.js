// A tiny copy of the camera's picture, in which places can be found again whatever the exposure.
import { TOE } from "./curve.js";

/** @import { Frame } from "./meter.js" */

// A thumbnail's longer side is about this many pixels, and its coarse copy's pixels are so many of those.
const SIDE = 64, COARSE = 4;
// Two pictures are compared only where at least this share of them overlaps.
const LEAST_OVERLAP = 0.4;

/**
 * Returns the means of square blocks of a picture.
 * @param {ArrayLike<number>} from
 * @param {number} width
 * @param {number} height
 * @param {number} side A block's.
 * @param {number} stride From one pixel to the next.
 * @param {number} channel
 */
function shrunk(from, width, height, side, stride = 1, channel = 0) {
  const columns = Math.floor(width / side), rows = Math.floor(height / side), means = new Float32Array(columns * rows);
  for (let y = 0; y < rows * side; y++) {
    for (let to = Math.floor(y / side) * columns, end = to + columns, at = y * width * stride + channel; to < end; to++) {
      let sum = 0;
      for (let x = 0; x < side; x++, at += stride) sum += from[at];
      means[to] += sum / (side * side);
    }
  }
  return means;
}

export class Thumbnail {
  /** @param {Frame} frame */
  constructor({ pixels, width, height }) {
    const side = Math.max(Math.round(Math.max(width, height) / SIDE), 1);
    this.width = Math.floor(width / side);
    this.height = Math.floor(height / side);
    /** R, G and B, up to 255. */
    this.planes = [0, 1, 2].map((channel) => shrunk(pixels, width, height, side, 4, channel));
    const [red, green, blue] = this.planes;
    /** The logarithm of the brightness, to which a change of exposure only adds. */
    this.shades = new Float32Array(red.length);
    for (let at = 0; at < red.length; at++) this.shades[at] = Math.log((0.3 * red[at] + 0.55 * green[at] + 0.15 * blue[at]) / 255 + TOE);
    this.coarse = shrunk(this.shades, this.width, this.height, COARSE);
  }

  /**
   * Returns how far the whole picture has moved since an earlier one, and from 0 to 1 how unlike they then are.
   * @param {Thumbnail} earlier
   */
  shiftFrom(earlier) {
    const columns = Math.floor(this.width / COARSE), rows = Math.floor(this.height / COARSE), now = this.coarse, then = earlier.coarse;
    let best = { x: 0, y: 0, unlikeness: Infinity };
    for (let y = 1 - rows; y < rows; y++) {
      for (let x = 1 - columns; x < columns; x++) {
        const across = columns - Math.abs(x), down = rows - Math.abs(y), count = across * down, overlap = count / now.length;
        if (overlap < LEAST_OVERLAP) continue;
        let a = 0, b = 0, squares = 0, product = 0;
        for (let row = 0; row < down; row++) {
          for (let at = (row + Math.max(-y, 0)) * columns + Math.max(-x, 0), end = at + across; at < end; at++) {
            const one = then[at], other = now[at + y * columns + x];
            a += one;
            b += other;
            squares += one * one + other * other;
            product += one * other;
          }
        }
        // Plain pictures are alike at every shift, so the larger overlap wins.
        const spread = squares - (a * a + b * b) / count, apart = spread - 2 * (product - (a * b) / count);
        const unlikeness = apart / (spread + 0.0002 * count) + 0.2 * (1 - overlap);
        if (unlikeness < best.unlikeness) best = { x: COARSE * x, y: COARSE * y, unlikeness };
      }
    }
    return best;
  }
}
