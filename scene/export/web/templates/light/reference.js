// Chooses the exposure under which an anchor's light is known, as tracking/appearance/reference.py does for a live picture.
import { exposed, followedShare } from "./curve.js";

// However far the exposure goes, an object keeps between these factors of its encoded values.
const DIMMEST = Math.log(0.1), BRIGHTEST = Math.log(2);
// The highlights of a picture that may be, and that is, underexposed. The first was if it then gets this much lighter.
const DIM = 0.75, DARK = 0.35, MUCH_LIGHTER = Math.log(1.4);

export class Reference {
  /**
   * @param {Float64Array} curve The light at the anchor.
   * @param {number[]} gain The exposure at that time.
   * @param {number} highlights The picture's then, if the curve is only assumed. Objects that first show in the dark must not
   *   blow out when the light comes on, so the reference then rises with the picture.
   */
  constructor(curve, gain, highlights = 1) {
    this.curve = curve;
    this.gain = gain;
    this.highlights = highlights;
    this.isSettling = highlights < DARK;
  }

  /**
   * Returns the light at another exposure.
   * @param {number[]} gain
   * @param {number} seconds Since the last frame.
   */
  lightAt(gain, seconds) {
    const lighter = gain.reduce((sum, each, channel) => sum + each - this.gain[channel], 0) / 3;
    this.isSettling ||= this.highlights < DIM && lighter > MUCH_LIGHTER;
    const share = this.highlights < DARK ? 1 : followedShare(0, seconds);
    if (this.isSettling && lighter > 0) this.gain = this.gain.map((each, channel) => each + share * (gain[channel] - each));
    return exposed(this.curve, gain.map((each, channel) => Math.min(Math.max(each - this.gain[channel], DIMMEST), BRIGHTEST)));
  }
}
