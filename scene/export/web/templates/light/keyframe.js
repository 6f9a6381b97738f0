// A kept picture, whose blocks say how the exposure has changed since.
import { Block, BLOCK } from "./block.js";
import { Votes } from "./votes.js";

/** @import { Thumbnail } from "./thumbnail.js" */

/** A keyframe gives a gain while this share of its blocks agree. */
export const LINKED = 0.15;
// A plain block counts for this much, since it may be on something else by now.
const PLAIN_WEIGHT = 0.25;
// Blocks agree on a gain within this.
const TOLERANCE = 0.07;

/** How much darker the lens makes the picture's edges. Things that cross the picture would otherwise seem to change their light. */
export class Vignette {
  /** These sums start as a guess that there is none. */
  products = 0;
  squares = 0.5;

  /** The gain at a corner, against the middle. */
  get strength() {
    return this.products / this.squares;
  }

  /** @param {{ outward: number, gain: number }[]} blocks How much further out each has moved, and its gain. */
  learn(blocks) {
    const middle = blocks.reduce((sum, { outward }) => sum + outward, 0) / blocks.length;
    for (const { outward, gain } of blocks) {
      this.products += (outward - middle) * gain;
      this.squares += (outward - middle) ** 2;
    }
  }
}

/**
 * Returns the shift of any block, by the turn, zoom and shift that fit most of these.
 * @param {Block[]} blocks
 * @returns {(block: Block) => number[]}
 */
function motionOf(blocks, trims = 2) {
  const mean = (/** @type {(block: Block) => number} */ value) => blocks.reduce((sum, block) => sum + value(block), 0) / (blocks.length || 1);
  const [left, top, x, y] = [mean((each) => each.left), mean((each) => each.top), mean((each) => each.x), mean((each) => each.y)];
  const spread = mean((each) => (each.left - left) ** 2 + (each.top - top) ** 2) + 4;
  const zoom = mean((each) => (each.left - left) * each.x + (each.top - top) * each.y) / spread;
  const turn = mean((each) => (each.left - left) * each.y - (each.top - top) * each.x) / spread;
  /** @type {(block: Block) => number[]} */
  const shiftOf = (each) => [x + zoom * (each.left - left) - turn * (each.top - top), y + turn * (each.left - left) + zoom * (each.top - top)];
  const miss = (/** @type {Block} */ each) => (shiftOf(each)[0] - each.x) ** 2 + (shiftOf(each)[1] - each.y) ** 2, usual = mean(miss);
  return trims && usual > 0.5 ? motionOf(blocks.filter((each) => miss(each) <= usual), trims - 1) : shiftOf;
}

export class Keyframe {
  /** How far the whole picture had moved when it was last compared. */
  shift = { x: 0, y: 0 };
  /** Whether it has been of use in a later frame. */
  hasLinked = false;

  /**
   * @param {Thumbnail} picture
   * @param {number[]} gain Since the first keyframe.
   * @param {number} links How many keyframes that gain was handed through.
   * @param {number} number Counts the keyframes as they are made.
   */
  constructor(picture, gain, links, number) {
    this.picture = picture;
    this.gain = gain;
    this.links = links;
    this.number = number;
    const starts = (/** @type {number} */ side) => {
      const count = Math.floor((side - 2) / BLOCK);
      return Array.from({ length: count }, (_, n) => ((side - count * BLOCK) >> 1) + n * BLOCK);
    };
    const blocks = starts(picture.height).flatMap((top) => starts(picture.width).map((left) => new Block(picture, left, top)));
    this.detailed = blocks.filter((block) => !block.isPlain);
    this.plain = blocks.filter((block) => block.isPlain && block.light);
    this.weight = this.detailed.filter((block) => block.light).length + PLAIN_WEIGHT * this.plain.length;
  }

  /**
   * Returns the blocks that are in a picture.
   * @param {Thumbnail} picture
   * @param {{ x: number, y: number }} shift The whole picture's.
   */
  find(picture, shift) {
    const { detailed, plain } = this, [right, below] = [shift.x - this.shift.x, shift.y - this.shift.y];
    this.shift = shift;
    // The whole picture's shift may be that of a person in front, so a block also tries where it was, and where it began.
    const found = detailed.filter((block) => block.find(picture, [block.x + right, block.y + below, block.x, block.y, shift.x, shift.y, 0, 0]));
    const shiftOf = motionOf(found), isThere = (/** @type {Block} */ block) => block.find(picture, shiftOf(block));
    found.push(...detailed.filter((block) => !found.includes(block) && isThere(block)));
    // Plain blocks go where the detail has gone. With no sign of that, they may be a finger on the lens.
    return found.length >= LINKED * detailed.length ? [...found, ...plain.filter(isThere)] : found;
  }

  /**
   * Returns a picture's gain since the first keyframe, and the share of this one's blocks that agree on it.
   * @param {Thumbnail} picture
   * @param {{ x: number, y: number }} shift
   * @param {number[]} last The last frame's gain.
   * @param {Vignette} vignette
   */
  compare(picture, shift, last, vignette) {
    const { width, height } = picture, { strength } = vignette, votes = new Votes(TOLERANCE), voters = [];
    /** @type {(left: number, top: number) => number} */
    const reach = (left, top) => ((2 * left + BLOCK - width) ** 2 + (2 * top + BLOCK - height) ** 2) / (width ** 2 + height ** 2);
    for (const block of this.find(picture, shift)) {
      const gain = block.gain(picture)?.map((each, channel) => each + this.gain[channel] - last[channel]);
      if (!gain) continue;
      const outward = reach(block.left + block.x, block.top + block.y) - reach(block.left, block.top);
      votes.add(gain.map((each) => each - strength * outward), block.isPlain ? PLAIN_WEIGHT : 1);
      voters.push({ outward, gain: gain[1] });
    }
    const { gain, weight } = votes.winner(true), share = weight / Math.max(this.weight, 4);
    if (share > LINKED) vignette.learn(voters.filter((each) => Math.abs(each.gain - strength * each.outward - gain[1]) < 2 * TOLERANCE));
    return { keyframe: /** @type {Keyframe} */ (this), gain: gain.map((each, channel) => each + last[channel]), share };
  }
}
