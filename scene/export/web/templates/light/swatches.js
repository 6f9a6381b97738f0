// A print's artwork as a coarse grid of colours, which export/web/light.py writes, and the same cells in the camera's picture.

/** @import { Frame } from "./meter.js" */
/**
 * @typedef {object} SwatchData
 * @property {number[]} size The print's, in metres.
 * @property {number} margin The share of each side that the grid leaves out, since the table bleeds into it.
 * @property {number} columns
 * @property {string} cells In Base64, a dark tone, the mean and a light tone for each one's R, G and B. A cell mixes inks, and
 *   a curve bends and clips each by itself.
 */

// A cell is sampled at most so many times each way.
const MOST_TAPS = 4;
// From this level up, a pixel is burnt out.
const BURNT = 253;

export class Swatches {
  /** @param {SwatchData} data */
  constructor({ size, margin, columns, cells }) {
    const bytes = Uint8Array.from(atob(cells), (each) => each.charCodeAt(0));
    this.count = bytes.length / 9;
    this.columns = columns;
    this.rows = this.count / columns;
    this.extent = size.map((side) => side * (1 - 2 * margin));
    /** The artwork's mean in each cell and channel. */
    this.means = new Float32Array(3 * this.count);
    /** For each cell and channel: the light tone's share, and the four Bernstein weights of the dark tone and of the light. */
    this.tones = new Float32Array(27 * this.count);
    for (let at = 0; at < 3 * this.count; at++) {
      const [dark, mean, light] = [...bytes.subarray(3 * at, 3 * at + 3)].map((level) => level / 255);
      const weights = [dark, light].flatMap((x) => [(1 - x) ** 3, 3 * x * (1 - x) ** 2, 3 * x * x * (1 - x), x ** 3]);
      this.means[at] = mean;
      this.tones.set([(mean - dark) / (light - dark || 1), ...weights], 9 * at);
    }
    /** The cells that were in view, and the colour of each cell, where white is 1. */
    this.visible = /** @type {number[]} */ ([]);
    this.seen = new Float32Array(3 * this.count);
    /** The share of each cell that is burnt out, as a mean of the channels. */
    this.burnt = new Float32Array(this.count);
    /** The side of a cell in the frame's pixels, across and down. */
    this.sides = [1, 1];
  }

  /**
   * Averages the picture over each cell.
   * @param {Frame} frame
   * @param {number[]} pose From the print to the camera, row by row.
   */
  sample({ pixels, width, height, focal }, pose) {
    const { columns, rows, extent, seen, burnt } = this, lens = focal * Math.max(width, height);
    // These take a place on the grid to the camera's space, scaled so that X and Y over Z are a pixel's.
    const [ax, ay, az] = [[lens, 0, 0.5 - width / 2], [0, -lens, 0.5 - height / 2], [0, 0, -1]].map((row) => {
      const [x, y, origin] = [0, 1, 3].map((column) => row[0] * pose[column] + row[1] * pose[4 + column] + row[2] * pose[8 + column]);
      return [(x * extent[0]) / columns, (-y * extent[1]) / rows, origin - (x * extent[0] - y * extent[1]) / 2];
    });
    const [midX, midY, midZ] = [ax, ay, az].map(([u, v, one]) => (u * columns + v * rows) / 2 + one);
    this.sides = [0, 1].map((way) => Math.hypot(ax[way] - (az[way] * midX) / midZ, ay[way] - (az[way] * midY) / midZ) / Math.abs(midZ));
    const [across, down] = this.sides.map((side) => Math.min(Math.ceil(side / 1.5) || 1, MOST_TAPS)), taps = across * down;
    this.visible = [];
    seen.fill(0);
    burnt.fill(0);
    for (let cell = 0; cell < this.count; cell++) {
      let tap = 0;
      for (; tap < taps; tap++) {
        const u = (cell % columns) + ((tap % across) + 0.5) / across, v = Math.floor(cell / columns) + (Math.floor(tap / across) + 0.5) / down;
        const z = az[0] * u + az[1] * v + az[2], x = (ax[0] * u + ax[1] * v + ax[2]) / z, y = (ay[0] * u + ay[1] * v + ay[2]) / z;
        if (!(z > 0 && x >= 0 && y >= 0 && x < width - 1 && y < height - 1)) break;
        const right = x - (x | 0), below = y - (y | 0), top = 4 * ((y | 0) * width + (x | 0)), bottom = top + 4 * width;
        const d = right * below, c = below - d, b = right - d, a = 1 - right - c;
        for (let channel = 0, at = 3 * cell; channel < 3; channel++, at++) {
          const level = a * pixels[top + channel] + b * pixels[top + 4 + channel] + c * pixels[bottom + channel] + d * pixels[bottom + 4 + channel];
          seen[at] += level / (255 * taps);
          if (level >= BURNT) burnt[cell] += 1 / (3 * taps);
        }
      }
      if (tap === taps) this.visible.push(cell);
    }
  }
}
