// Follows the camera's exposure and white balance by comparing places with how they looked in a kept picture.
//
// A picture's mean would fall in a pan onto darker things, and ratios from frame to frame would drift. A kept picture serves
// for as long as much of it is in view, and again when the camera comes back, so the error cannot grow while it stays in one room.
import { Block, BLOCK } from "./block.js";
import { followedShare } from "./curve.js";
import { Thumbnail } from "./thumbnail.js";
import { Votes } from "./votes.js";

/** @import { Frame } from "./meter.js" */

const MOST_KEYFRAMES = 32;
// A keyframe gives a gain while the first share of its blocks agree. Under the second another is kept, and over the third an old one is taken up again.
const LINKED = 0.15, FRESH = 0.4, REVISITED = 0.45;
// A plain block counts for this much, since it may be on something else by now.
const PLAIN_WEIGHT = 0.25;
// An old keyframe that is more unlike the picture than this is not worth aligning.
const UNLIKE = 0.4;
// A keyframe that nothing linked to the one before counts as so many links from the first.
const BROKEN = 1000;

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

class Keyframe {
  /** @type {Block[]} */
  blocks = [];
  /** How far the whole picture had moved when it was last compared. */
  shift = { x: 0, y: 0 };
  /** Whether it has been of use in a later frame. */
  hasLinked = false;

  /**
   * @param {Thumbnail} picture
   * @param {number[]} gain Since the first keyframe.
   * @param {number} links How many keyframes that gain was handed through.
   */
  constructor(picture, gain, links) {
    this.picture = picture;
    this.gain = gain;
    this.links = links;
    const starts = (/** @type {number} */ side) => {
      const count = Math.floor((side - 2) / BLOCK);
      return Array.from({ length: count }, (_, n) => ((side - count * BLOCK) >> 1) + n * BLOCK);
    };
    for (const top of starts(picture.height)) for (const left of starts(picture.width)) this.blocks.push(new Block(picture, left, top));
    this.detailed = this.blocks.filter((block) => !block.isPlain);
    this.plain = this.blocks.filter((block) => block.isPlain && block.light);
    this.weight = this.detailed.filter((block) => block.light).length + PLAIN_WEIGHT * this.plain.length;
  }

  /**
   * Returns a picture's gain since the first keyframe, and the share of this one's blocks that agree on it.
   * @param {Thumbnail} picture
   * @param {{ x: number, y: number }} shift The whole picture's.
   * @param {number[]} last The last frame's gain.
   */
  compare(picture, shift, last) {
    const votes = new Votes(0.07), [right, below] = [shift.x - this.shift.x, shift.y - this.shift.y];
    const vote = (/** @type {Block} */ block) => {
      const gain = block.gain(picture);
      if (gain) votes.add(gain.map((each, channel) => each + this.gain[channel] - last[channel]), block.isPlain ? PLAIN_WEIGHT : 1);
    };
    // The whole picture's shift may be that of a person in front, so a block also tries where it was, and where it began.
    const found = this.detailed.filter((block) => block.find(picture, [block.x + right, block.y + below, block.x, block.y, shift.x, shift.y, 0, 0]));
    found.forEach(vote);
    // Plain blocks go where the detail has gone. With no sign of that, they may be a finger on the lens.
    if (found.length >= LINKED * this.detailed.length) {
      const moved = found.length ? [median(found.map(({ x }) => x)), median(found.map(({ y }) => y))] : [0, 0];
      this.plain.filter((block) => block.find(picture, moved)).forEach(vote);
    }
    this.shift = shift;
    const { gain, weight } = votes.winner(true);
    return { keyframe: /** @type {Keyframe} */ (this), gain: gain.map((each, channel) => each + last[channel]), share: weight / Math.max(this.weight, 4) };
  }
}

export class Exposure {
  /** @type {Keyframe[]} The one in use comes first. */
  keyframes = [];
  /** The last frame's gain since the first, and the same steadied. */
  measured = [0, 0, 0];
  gain = [0, 0, 0];
  time = -Infinity;
  /** Counts the old keyframes that have been tried. */
  tries = 0;

  /** @param {Frame} frame */
  measure(frame) {
    const picture = new Thumbnail(frame);
    // A phone that is turned has a picture of another shape.
    if (this.keyframes[0]?.picture.width !== picture.width || this.keyframes[0].picture.height !== picture.height) this.keyframes = [];
    const best = this.compare(picture), isLinked = best && best.share >= LINKED;
    if (isLinked) {
      this.measured = best.gain;
      best.keyframe.hasLinked = true;
      this.keyframes = [best.keyframe, ...this.keyframes.filter((each) => each !== best.keyframe)];
    }
    if (!isLinked || best.share < FRESH) this.keep(picture, best ? best.keyframe.links + (isLinked ? 1 : BROKEN) : 0);
    const changes = this.measured.map((each, channel) => each - this.gain[channel]);
    const share = followedShare(Math.max(...changes.map(Math.abs)) / 2, frame.time - this.time);
    this.gain = this.gain.map((each, channel) => each + share * changes[channel]);
    this.time = frame.time;
  }

  /**
   * Compares a picture with the keyframe in use and with a few old ones in turn, and returns the comparison to go by.
   * @param {Thumbnail} picture
   */
  compare(picture) {
    const [current, ...others] = this.keyframes;
    if (!current) return null;
    const own = current.compare(picture, picture.shiftFrom(current.picture), this.measured);
    const isWeak = own.share < FRESH, better = others.filter(({ links }) => isWeak || links < current.links);
    // When the view is lost or comes back, the keyframes that served last are the likeliest.
    const tried = new Set([...better.slice(0, isWeak ? 3 : 0), better[this.tries++ % better.length]]);
    for (const keyframe of better.length ? tried : []) {
      const shift = picture.shiftFrom(keyframe.picture);
      const old = shift.unlikeness < UNLIKE && keyframe.compare(picture, shift, this.measured);
      if (old && old.share > REVISITED) return old;
    }
    return own;
  }

  /**
   * @param {Thumbnail} picture
   * @param {number} links
   */
  keep(picture, links) {
    const kept = this.keyframes.filter((each) => each.hasLinked || !each.links);
    // Of a full store, one goes that was handed through the most links.
    if (kept.length >= MOST_KEYFRAMES) kept.splice(kept.indexOf(kept.slice(1).reduce((one, other) => (other.links > one.links ? other : one))), 1);
    this.keyframes = [new Keyframe(picture, this.measured, links), ...kept];
  }
}
