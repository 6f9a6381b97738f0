// Finds the change of light that most parts of a picture agree on. Fingers, people and glare each say something else.

// So many of the votes are tried as the answer.
const TRIED = 12;
// That nothing has changed counts so many times, since what covers most of the picture is seldom the light.
const INCUMBENCY = 2;

export class Votes {
  /** @type {number[]} Each vote's gain in R, G and B, and its weight. */
  values = [];
  /** The sum of their weights. */
  total = 0;

  /** @param {number} tolerance How far a vote may be from a gain and still agree with it. */
  constructor(tolerance) {
    this.tolerance = tolerance;
  }

  /**
   * @param {ArrayLike<number>} gain As `exposed` takes it, since the last frame.
   * @param {number} weight
   */
  add(gain, weight) {
    this.values.push(gain[0], gain[1], gain[2], weight);
    this.total += weight;
  }

  /**
   * Returns the mean of the votes near a gain, and their weight.
   * @param {number[]} gain
   */
  near([red, green, blue]) {
    const { values } = this, reach = 3 * this.tolerance ** 2;
    let r = 0, g = 0, b = 0, weight = 0;
    for (let at = 0; at < values.length; at += 4) {
      const closeness = 1 - ((values[at] - red) ** 2 + (values[at + 1] - green) ** 2 + (values[at + 2] - blue) ** 2) / reach;
      if (closeness <= 0) continue;
      const share = values[at + 3] * closeness * closeness;
      r += share * values[at];
      g += share * values[at + 1];
      b += share * values[at + 2];
      weight += share;
    }
    return { gain: weight ? [r / weight, g / weight, b / weight] : [red, green, blue], weight };
  }

  /** @param {boolean} hasPast Whether the last frame's light is known. */
  winner(hasPast) {
    const count = this.values.length / 4;
    let best = this.near([0, 0, 0]), most = best.weight * (hasPast ? INCUMBENCY : 1);
    for (let n = 0; n < Math.min(TRIED, count); n++) {
      // The golden ratio spreads the tries over a grid of any width.
      const at = 4 * Math.floor(((n * 0.618034) % 1) * count), tried = this.near(this.values.slice(at, at + 3));
      if (tried.weight > most) [best, most] = [tried, tried.weight];
    }
    const { gain, weight } = this.near(this.near(best.gain).gain);
    return { gain, weight, share: weight / this.total };
  }
}
