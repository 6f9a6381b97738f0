// Finds the object that a tap lands on, looking through clear pixels. model/picking.py is the twin.

/** @import { Timeline } from "./timeline.js" */
/**
 * An object's box, and where its frames are clear.
 * @typedef {object} TapShape
 * @property {number[]} centre
 * @property {number[]} size A quad's has no depth.
 * @property {(string | null)[]} [masks] Frames in hexadecimal, with one bit for a cell. Null repeats the one before.
 * @property {number} [step] The seconds between the masks of a clip.
 */

const TAP_CELLS = 48;

/**
 * Returns whether a quad is solid enough to tap at a place in its picture.
 * @param {TapShape} shape
 * @param {number} time
 * @param {number} u
 * @param {number} v
 */
function isSolidAt({ masks, step }, time, u, v) {
  if (!masks) return true;
  let frame = step ? Math.min(Math.floor(time / step + 1e-6), masks.length - 1) : 0;
  while (masks[frame] === null) frame -= 1;
  const [column, row] = [u, v].map((share) => Math.min(Math.floor(share * TAP_CELLS), TAP_CELLS - 1));
  const cell = row * TAP_CELLS + column;
  return Boolean(parseInt(/** @type {string} */ (masks[frame])[cell >> 2], 16) & (8 >> (cell & 3)));
}

/**
 * Returns how far along a ray it meets the shape, or NaN. The ray is in the shape's own unit box.
 * @param {TapShape} shape
 * @param {number} time
 * @param {number[]} start
 * @param {number[]} step
 */
function distanceTo(shape, time, start, step) {
  if (shape.size[2]) {
    const sides = start.map((from, axis) => [-0.5, 0.5].map((side) => (side - from) / (step[axis] || 1e-30)));
    const entry = Math.max(...sides.map((pair) => Math.min(...pair)));
    return entry <= Math.min(...sides.map((pair) => Math.max(...pair))) ? entry * (1 + 1e-4) : NaN;
  }
  const distance = -start[2] / step[2];
  const [x, y] = [0, 1].map((axis) => start[axis] + distance * step[axis]);
  return Math.max(Math.abs(x), Math.abs(y)) <= 0.5 && isSolidAt(shape, time, x + 0.5, 0.5 - y) ? distance : NaN;
}

/**
 * Returns the index of the nearest object that a ray meets, if any.
 * @param {Timeline} timeline
 * @param {(index: number) => number[][]} rayIn Gives two points of the ray, the nearer first, in that object's own space.
 */
export function pick(timeline, rayIn) {
  /** @type {{ index: number | undefined, distance: number }} */
  let best = { index: undefined, distance: Infinity };
  timeline.scene.objects.forEach(({ shape }, index) => {
    if (!shape || timeline.opacity(index) < 0.02) return;
    const stretch = timeline.scores.stretch(index);
    const [start, end] = rayIn(index).map((point) =>
      point.map((part, axis) => (part - shape.centre[axis]) / (shape.size[axis] * stretch[axis] || 1)));
    const distance = distanceTo(shape, timeline.clip(index).time, start, end.map((part, axis) => part - start[axis]));
    // Among coplanar quads the last in the file wins, as it does on screen.
    if (distance > 0 && distance < best.distance * (1 + 2e-5)) best = { index, distance };
  });
  return best.index;
}
