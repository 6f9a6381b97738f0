// Paints a text that has been laid out, as media/text/painting.py does. It needs no canvas, which XR-Frame lacks.
// An iPhone runs a mini-program with no JIT, so the work goes by the length of the edges rather than by the area.
import { UNITS, joined } from "./text-layout.js";

/** @import { Label } from "./text-layout.js" */
/**
 * A glyph as export/traced_glyphs.py writes it. Each string is a list of whole numbers.
 * @typedef {object} GlyphData
 * @property {number[]} box Its left, top, right and bottom from its origin, in a font's units.
 * @property {string} [ink] Polygons: for each, its count of points, and then the steps from point to point.
 * @property {string} [edge] The same, round its outline.
 * @property {{ size: number[], palette: string, runs: string }} [picture] A colour glyph, which fills its box.
 */

const POLYGON_UNITS = 2048;
const ARC_STEPS = 32;

/**
 * Reads whole numbers. A character has five bits of one and a bit that says whether more follow, and the sign is the lowest.
 * @param {string} text
 */
function unpacked(text) {
  const numbers = [];
  for (let at = 0, value = 0, shift = 0; at < text.length; at += 1) {
    const code = text.charCodeAt(at) - 63;
    value |= (code & 31) << shift;
    shift += 5;
    if (code >= 32) continue;
    numbers.push(value & 1 ? ~(value >> 1) : value >> 1);
    value = shift = 0;
  }
  return numbers;
}

/** A picture in straight RGBA, with its top row first. */
class Picture {
  /**
   * @param {number[]} sides
   * @param {number[]} colour That of its clear pixels, so that no filter can darken an edge.
   */
  constructor([width, height], colour) {
    this.width = width;
    this.height = height;
    this.bytes = new Uint8Array(4 * width * height);
    this.bytes.set(colour);
    this.pixels = new Uint32Array(this.bytes.buffer);
    this.pixels.fill(this.pixels[0]);
  }

  /**
   * Lays a colour over one pixel.
   * @param {number} pixel
   * @param {number[]} colour
   * @param {number} alpha
   */
  blend(pixel, colour, alpha) {
    const { bytes } = this;
    const both = alpha + (bytes[4 * pixel + 3] / 255) * (1 - alpha);
    const share = both ? alpha / both : 1;
    for (let at = 0; at < 3; at += 1) bytes[4 * pixel + at] += 0.5 + (colour[at] - bytes[4 * pixel + at]) * share;
    bytes[4 * pixel + 3] = 0.5 + 255 * both;
  }

  /**
   * Fills polygons, by the exact area that they cover of each pixel. Where they overlap, that adds up.
   * @param {number[][][]} polygons In pixels.
   * @param {number[]} colour
   */
  fill(polygons, colour) {
    const { width, height, pixels } = this;
    /** @type {Map<number, number>} By pixel, how much more of it is covered than of the one before. */
    const changes = new Map();
    const add = (/** @type {number} */ pixel, /** @type {number} */ change) => changes.set(pixel, (changes.get(pixel) || 0) + change);
    polygons.forEach((points) => points.forEach(([x, y], at) => {
      const [toX, toY] = points[(at + 1) % points.length];
      const xAt = (/** @type {number} */ level) => Math.min(Math.max(x + ((level - y) * (toX - x)) / (toY - y), 0), width);
      const [top, bottom] = [Math.max(Math.min(y, toY), 0), Math.min(Math.max(y, toY), height)];
      for (let row = Math.floor(top); row < bottom && top < bottom; row += 1) {
        const upper = Math.max(row, top), lower = Math.min(row + 1, bottom);
        const left = Math.min(xAt(upper), xAt(lower)), right = Math.max(xAt(upper), xAt(lower));
        for (let column = Math.floor(left); column <= right; column += 1) {
          const from = Math.max(column, left), to = Math.min(column + 1, right);
          const part = Math.sign(toY - y) * (lower - upper) * (right > left ? (to - from) / (right - left) : 1);
          const missed = (from + to) / 2 - column;
          add(row * width + column, part * (1 - missed));
          add(row * width + column + 1, part * missed);
        }
      }
    }));
    const solid = new Uint32Array(Uint8Array.of(...colour, 255).buffer)[0];
    let covered = 0;
    Int32Array.from(changes.keys()).sort().forEach((start, at, starts) => {
      covered += changes.get(start) || 0;
      const alpha = Math.abs(covered), end = starts[at + 1] || start;
      if (alpha > 0.998) pixels.fill(solid, start, end);
      else if (alpha > 0.002) for (let pixel = start; pixel < end; pixel += 1) this.blend(pixel, colour, alpha);
    });
  }

  /**
   * Draws a colour glyph through a box filter, which is bilinear where it enlarges.
   * @param {NonNullable<GlyphData["picture"]>} picture Its palette starts with the colour of its clear pixels.
   * @param {number[]} low Its top left, in pixels.
   * @param {number[]} high
   */
  paste({ size, palette, runs }, low, high) {
    const [colours, pairs, source] = [unpacked(palette), unpacked(runs), new Uint8Array(size[0] * size[1])];
    for (let at = 0, start = 0; at < pairs.length; at += 2) source.fill(pairs[at], start, start += pairs[at + 1]);
    // For each column and each row: the source's that it reads, with their weights.
    const [columns, rows] = [this.width, this.height].map((side, axis) => {
      const scale = size[axis] / (high[axis] - low[axis]);
      const reach = Math.max(scale, 1) / 2;
      const found = [];
      for (let place = Math.max(Math.floor(low[axis]) - 1, 0); place < Math.min(high[axis] + 1, side); place += 1) {
        const middle = (place + 0.5 - low[axis]) * scale;
        const taps = [];
        for (let at = Math.max(Math.floor(middle - reach), 0); at < Math.min(middle + reach, size[axis]); at += 1) {
          taps.push({ at, weight: (Math.min(at + 1, middle + reach) - Math.max(at, middle - reach)) / (2 * reach) });
        }
        found.push({ place, taps });
      }
      return found;
    });
    for (const row of rows) {
      for (const column of columns) {
        let red = 0, green = 0, blue = 0, alpha = 0;
        for (const down of row.taps) {
          for (const across of column.taps) {
            const at = 4 * source[down.at * size[0] + across.at], weight = (down.weight * across.weight * colours[at + 3]) / 255;
            red += weight * colours[at];
            green += weight * colours[at + 1];
            blue += weight * colours[at + 2];
            alpha += weight;
          }
        }
        this.blend(row.place * this.width + column.place, alpha ? [red / alpha, green / alpha, blue / alpha] : colours, Math.min(alpha, 1));
      }
    }
  }
}

/**
 * Returns a label's picture as straight RGBA.
 * @param {Label} label
 * @param {(number[] | null)[]} colours Of the fill, the outline and the letters.
 * @param {GlyphData[]} table
 * @param {number[]} sides In pixels, which need not be square.
 */
export function paintText({ size, em, radius, glyphs }, [fill, outline, letters], table, sides) {
  const picture = new Picture(sides, /** @type {number[]} */ (fill || outline || letters));
  /** @type {(x: number, y: number) => number[]} */
  const inPixels = (x, y) => [(x * sides[0]) / size[0], (y * sides[1]) / size[1]];
  const polygonsOf = (/** @type {"edge" | "ink"} */ layer) => joined(glyphs.map(([number, x, y]) => {
    const numbers = unpacked(table[number][layer] || "");
    const polygons = [];
    for (let at = 0; at < numbers.length;) {
      const points = [];
      for (let left = numbers[at++]; left > 0; left -= 1) {
        x += (numbers[at++] * em) / POLYGON_UNITS;
        y += (numbers[at++] * em) / POLYGON_UNITS;
        points.push(inPixels(x, y));
      }
      polygons.push(points);
    }
    return polygons;
  }));
  const arc = Math.min(radius, size[0] / 2, size[1] / 2);
  const corners = joined([[1, 1], [0, 1], [0, 0], [1, 0]].map(([right, low], quarter) => Array.from({ length: ARC_STEPS + 1 }, (_, step) => {
    const angle = ((quarter + step / ARC_STEPS) * Math.PI) / 2;
    return inPixels((right ? size[0] - arc : arc) + arc * Math.cos(angle), (low ? size[1] - arc : arc) + arc * Math.sin(angle));
  })));
  if (fill) picture.fill([corners], fill);
  if (outline) picture.fill(polygonsOf("edge"), outline);
  if (letters) picture.fill(polygonsOf("ink"), letters);
  for (const [number, x, y] of glyphs) {
    const { box, picture: own } = table[number];
    const corner = (/** @type {number} */ at) => inPixels(x + (box[at] * em) / UNITS, y + (box[at + 1] * em) / UNITS);
    if (own) picture.paste(own, corner(0), corner(2));
  }
  return picture.bytes;
}
