// Follows the camera's exposure and white balance by comparing places with how they looked in a kept picture.
//
// A picture's mean would fall in a pan onto darker things, and ratios from frame to frame would drift. A kept picture serves
// for as long as much of it is in view, and again when the camera comes back, so the error cannot grow while it stays in one room.
import { followedShare, TOE } from "./curve.js";
import { Keyframe, LINKED, Vignette } from "./keyframe.js";
import { Thumbnail } from "./thumbnail.js";

/** @import { Frame } from "./meter.js" */

const MOST_KEYFRAMES = 32;
// When under this share of a keyframe's blocks agree, another is kept. With more, an old one is taken up again.
const FRESH = 0.35;
// An old keyframe that is more unlike the picture than this is not worth aligning.
const UNLIKE = 0.5;
// A keyframe that nothing linked to the one before counts as so many links from the first.
const BROKEN = 1000;

export class Exposure {
  /** @type {Keyframe[]} The one in use comes first. */
  keyframes = [];
  /** The last frame's gain since the first, and the same steadied. */
  measured = [0, 0, 0];
  gain = [0, 0, 0];
  /** The last frame's lightest tone, but for a few. */
  highlights = 1;
  vignette = new Vignette();
  time = -Infinity;
  /** Counts the old keyframes that have been tried, and those that have been made. */
  tries = 0;
  made = 0;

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
    this.highlights = Math.exp(picture.coarse.slice().sort()[Math.floor(0.97 * picture.coarse.length)]) - TOE;
    this.time = frame.time;
  }

  /**
   * Compares a picture with the keyframe in use and with a few old ones in turn, and returns the comparison to go by.
   * @param {Thumbnail} picture
   */
  compare(picture) {
    const [current, ...old] = this.keyframes;
    if (!current) return null;
    const own = current.compare(picture, picture.shiftFrom(current.picture), this.measured, this.vignette);
    const isWeak = own.share < FRESH, better = old.filter(({ links }) => isWeak || links < current.links);
    // Keyframes that were made one after another show neighbouring places, so those are the likeliest.
    const near = better.sort((a, b) => Math.abs(a.number - current.number) - Math.abs(b.number - current.number));
    const turn = this.tries++, others = near.slice(1);
    const tried = isWeak ? [...near.slice(0, 3), others[turn % others.length]] : [turn % 2 ? others[(turn >> 1) % others.length] : near[0]];
    for (const keyframe of new Set(tried.filter(Boolean))) {
      const shift = picture.shiftFrom(keyframe.picture);
      const again = shift.unlikeness < UNLIKE && keyframe.compare(picture, shift, this.measured, this.vignette);
      if (again && again.share > FRESH) return again;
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
    this.keyframes = [new Keyframe(picture, this.measured, links, this.made++), ...kept];
  }
}
