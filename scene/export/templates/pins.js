// Places what is pinned to the screen, and finds the room that it leaves for hints. model/screen.py is the twin.
// Screen space has its origin in the middle, +X right and +Y up, and the shorter side is 1 long.

/** @import { Timeline } from "./timeline.js" */
/**
 * A clip or a still that fills the screen.
 * @typedef {object} FrameData
 * @property {string} fit
 * @property {number} radius
 * @property {number[]} size Its quad's, while that shows all of its picture.
 * @property {number[] | null} window Where that picture is in its texture, unless an effect draws all of that.
 */
/**
 * An object with a `screen` of its own.
 * @typedef {object} RootData
 * @property {number} index
 * @property {number[]} side X and Y, each -1, 0 or 1.
 * @property {{ index: number, size: number[], resting: number[][] }[]} members The quads that give its bounds.
 *   `resting` has the rows of X and Y, from a quad's own X, Y and 1.
 * @property {FrameData} [frame]
 */
/**
 * The data that export/pins.py writes.
 * @typedef {object} PinData
 * @property {number} margin
 * @property {RootData[]} roots
 * @property {{ index: number, root: number, reach: number[][] | null }[]} objects All that are pinned.
 *   `reach` is the range of X and of Y that a quad ever covers, from its root's origin.
 */
/**
 * A screen, in points.
 * @typedef {object} Screen
 * @property {number[]} size
 * @property {number[]} insets What a notch or the buttons take of its left, top, right and bottom.
 */
/** @typedef {{ size: number[], shown: number[], uniforms: Record<string, number[]> }} Frame `shown` is the share of its picture. */

// A hint needs so many points across and down, and has no use for more than `WIDEST_HINT` across.
const SMALLEST_ROOM = [220, 40];
const WIDEST_HINT = 400;
// A pinned quad is this far along every tap's ray, and so before all else.
const NEAREST = 1e-12;

/**
 * Fits a frame to a screen, as `fitted` in model/video/framing.py does.
 * @param {FrameData} frame
 * @param {number[]} box
 * @returns {Frame}
 */
function fitted({ fit, radius, size: whole, window: part }, box) {
  const excess = (whole[0] / whole[1]) * (box[1] / box[0]);
  const [across, down] = [Math.min(1 / excess, 1), Math.min(excess, 1)];
  const size = fit === "contain" ? [box[0] * down, box[1] * across] : box;
  const shown = fit === "cover" ? [across, down] : [1, 1];
  if (!part) return { size, shown, uniforms: {} };
  const [x, y, width, height] = part;
  const u_window = [x + (width * (1 - shown[0])) / 2, y + (height * (1 - shown[1])) / 2, width * shown[0], height * shown[1]];
  return { size, shown, uniforms: { u_window, u_corner: size.map((side) => Math.min(radius, Math.min(...size) / 2) / side) } };
}

/**
 * Returns the largest box that is centred across an area and meets no obstacle. If none would hold a hint, the largest obstacles do not count.
 * @param {number[]} area Each box is its left, top, right and bottom.
 * @param {number[][]} obstacles
 * @returns {number[]}
 */
function largestRoom(area, obstacles) {
  const middle = (area[0] + area[2]) / 2;
  let best = { box: area, worth: 0 };
  for (const top of new Set([area[1], ...obstacles.map((box) => Math.max(box[3], area[1]))])) {
    for (const bottom of new Set([area[3], ...obstacles.map((box) => Math.min(box[1], area[3]))])) {
      const gaps = obstacles.filter((box) => box[1] < bottom && box[3] > top).map((box) => Math.max(box[0] - middle, middle - box[2]));
      const half = Math.min(middle - area[0], ...gaps);
      const worth = 2 * half < SMALLEST_ROOM[0] || bottom - top < SMALLEST_ROOM[1] ? 0 : Math.min(2 * half, WIDEST_HINT) * (bottom - top);
      if (worth > best.worth) best = { box: [middle - half, top, middle + half, bottom], worth };
    }
  }
  const covered = (/** @type {number[]} */ box) => (box[2] - box[0]) * (box[3] - box[1]);
  return best.worth || !obstacles.length ? best.box : largestRoom(area, obstacles.slice().sort((a, b) => covered(b) - covered(a)).slice(1));
}

/** Where the pinned objects are on the present screen. An `index` is that of an object. */
export class PinLayout {
  /**
   * @param {Timeline} timeline
   * @param {PinData} data
   */
  constructor(timeline, data) {
    this.timeline = timeline;
    this.data = data;
    this.pinned = new Set(data.objects.map(({ index }) => index));
    /** @type {Screen} */
    this.screen = { size: [1, 1], insets: [0, 0, 0, 0] };
    /** The screen's width and height in its own space. */
    this.extent = [1, 1];
    /** @type {Map<number, number[]>} For each root, the X and Y that its `position` counts from. */
    this.origins = new Map();
    /** @type {Map<number, Frame>} */
    this.frames = new Map();
    this.lastRoom = { key: "", box: [0, 0, 0, 0] };
  }

  /** @param {number | undefined} index */
  has(index) {
    return index !== undefined && this.pinned.has(index);
  }

  /**
   * Works out `origins` and `frames`. An axis on which a root has no side stays in the screen's middle, so that it lines up with a frame.
   * @param {Screen} screen
   */
  update(screen) {
    const shorter = Math.min(...screen.size);
    const [left, top, right, bottom] = screen.insets.map((inset) => inset / shorter + this.data.margin);
    this.screen = screen;
    this.extent = screen.size.map((side) => side / shorter);
    for (const { index, side, members, frame } of this.data.roots) {
      const filled = frame && fitted(frame, this.extent);
      if (filled) this.frames.set(index, filled);
      const sizes = members.map((member) => (filled ? filled.size : member.size.map((length, axis) => length * this.timeline.scores.stretch(member.index)[axis])));
      const margins = filled ? [0, 0] : [side[0] < 0 ? left : right, side[1] < 0 ? bottom : top];
      this.origins.set(index, side.map((toward, axis) => {
        const [low, high] = [-1, 1].map((end) => members.map(({ resting }, at) => {
          const [x, y, shift] = resting[axis];
          return shift + (end * (Math.abs(x * sizes[at][0]) + Math.abs(y * sizes[at][1]))) / 2;
        }));
        const [least, most] = members.length ? [Math.min(...low), Math.max(...high)] : [0, 0];
        return toward * (this.extent[axis] / 2 - margins[axis]) - (least + most + (most - least) * toward) / 2;
      }));
    }
  }

  /**
   * Returns the left, top, right and bottom, in points, of the best place for hints among the objects that show.
   * @param {(index: number) => boolean} [isDrawn] Says whether an object may show at all.
   */
  room(isDrawn = () => true) {
    const { size: [width, height], insets } = this.screen;
    const shorter = Math.min(width, height);
    const obstacles = this.data.objects.filter(({ index, reach }) => reach && isDrawn(index) && this.timeline.opacity(index) > 0).map(({ root, reach }) => {
      const origin = /** @type {number[]} */ (this.origins.get(root));
      const [across, up] = /** @type {number[][]} */ (reach).map((range, axis) => range.map((end) => (origin[axis] + end) * shorter));
      return [width / 2 + across[0], height / 2 - up[1], width / 2 + across[1], height / 2 - up[0]].map(Math.round);
    });
    const area = [insets[0], insets[1], width - insets[2], height - insets[3]];
    const key = `${area} ${obstacles}`;
    if (key !== this.lastRoom.key) this.lastRoom = { key, box: largestRoom(area, obstacles) };
    return this.lastRoom.box;
  }

  /**
   * Returns what `pick` in picking.js takes as a tap's ray in a pinned object's space.
   * @param {number} index
   * @param {number[]} world The object's matrix, column by column. Its Z is dropped, as when it is drawn.
   * @param {number[]} tap Its X and Y from -1 to 1, with +Y up.
   */
  rayIn(index, world, tap) {
    const [x, y] = tap.map((share, axis) => (share * this.extent[axis]) / 2 - world[12 + axis]);
    const area = world[0] * world[5] - world[4] * world[1];
    let point = [(x * world[5] - y * world[4]) / area, (y * world[0] - x * world[1]) / area];
    const [frame, { shape }] = [this.frames.get(index), this.timeline.scene.objects[index]];
    // A frame's shape is that of all of its picture.
    if (frame && shape) point = point.map((part, axis) => (2 * Math.abs(part) > frame.size[axis] ? NaN : (part / frame.size[axis]) * frame.shown[axis] * shape.size[axis]));
    return [[...point, NEAREST], [...point, NEAREST - 1]];
  }
}
