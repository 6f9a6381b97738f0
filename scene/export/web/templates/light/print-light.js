// Fits the curves that take a print's artwork to the camera's picture of it.
//
// The unknowns are the 12 numbers of a curve, the light's slope across and down the print, and how far blur has mixed
// each cell with its neighbours across and down. Without the last two, a small or a moving print would look washed out.
import { addEquation, solveSymmetric } from "../tracker/algebra.js";
import { exposed, followedShare, TOE, unchanged } from "./curve.js";
import { Swatches } from "./swatches.js";
import { Votes } from "./votes.js";

/** @import { Frame } from "./meter.js" */
/** @import { SwatchData } from "./swatches.js" */

const UNKNOWNS = 16, SLOPE = 12, BLUR = 14;
// With fewer cells in view than this, the light stays as it was.
const FEWEST_CELLS = 8;
// The cells' errors are far from independent, so together they count as so many, and so much error never averages out.
const INDEPENDENT_CELLS = 40, BIAS = 0.003;
// The error is judged by the best share of the cells, so that fingers may cover the rest. It is never under so much.
const SUREST_SHARE = 0.35, LEAST_ERROR = 0.006;
// It may grow at this rate a second, so that glare which creeps over the print is not taken for the usual error.
const ERROR_GROWTH = 0.7;
// A cell that is off by so many errors has no say.
const OUTLIER = 4;
// One step keeps the fit up while this share of the cells agree on a smaller change of exposure than that.
const AGREEING = 0.5, SMALL_GAIN = 0.1;
// What was seen of a print counts for this many seconds.
const MEMORY = 1;
// These weigh the control points into a curve's black, its white and its two bends. Each has a standard deviation for
// the channels' mean, and one for a channel about that. They decide what the artwork has no tones or no hues to show.
const SHAPES = [
  { weights: [1, 0, 0, 0], shared: 0.1, own: 0.02 },
  { weights: [0, 0, 0, 1], shared: 10, own: 0.2 },
  { weights: [1, -2, 1, 0], shared: 0.2, own: 0.04 },
  { weights: [0, 1, -2, 1], shared: 0.2, own: 0.04 },
];
// This keeps a control point where it is while clipping hides it.
const DAMPING = 2;
const SLOPE_DEVIATION = 0.15, BLUR_DEVIATION = 0.04;
// The frame's own pixels mix about this much of one, on each side of a cell, with its neighbour.
const PIXEL_BLEED = 0.15;

const PRIOR = new Float64Array(UNKNOWNS ** 2);
for (const { weights, shared, own } of SHAPES) {
  for (const channel of [-1, 0, 1, 2]) {
    const row = Array.from({ length: UNKNOWNS }, (_, at) => (weights[Math.floor(at / 3)] || 0) * (channel < 0 ? 1 / 3 : +(at % 3 === channel) - 1 / 3));
    addEquation(PRIOR, [], UNKNOWNS, row, 0, (channel < 0 ? shared : own) ** -2);
  }
}

export class PrintLight {
  /** The last frame's own answer. */
  fit = new Float64Array(UNKNOWNS);
  /** @type {Float64Array | null} The steadied curve, once the print has been seen. */
  curve = null;
  time = -Infinity;
  /** The usual error of a cell. */
  deviation = 0;
  /** The middle of the cells that are trusted, which is where the curve holds. */
  middle = [0, 0];

  /** @param {SwatchData} data */
  constructor(data) {
    this.swatches = new Swatches(data);
    const { count } = this.swatches;
    /** By cell and channel: what the curve makes of it, what its neighbours add across and down, and the error. */
    this.tone = new Float32Array(3 * count);
    this.bleed = new Float32Array(6 * count);
    this.error = new Float32Array(3 * count);
    /** The derivatives of `tone` by the four control points. */
    this.slopes = new Float32Array(12 * count);
    /** Each cell's squared error. */
    this.misses = new Float32Array(count);
    /** Whether each cell agreed with the last fit. Fingers stay where they are, so they cannot take the print over bit by bit. */
    this.isTrusted = new Uint8Array(count);
  }

  /**
   * @param {Frame} frame
   * @param {number[]} pose
   */
  measure(frame, pose) {
    const { swatches, fit } = this, seconds = frame.time - this.time;
    swatches.sample(frame, pose);
    const { visible, columns } = swatches;
    if (visible.length < FEWEST_CELLS) return;
    const kept = seconds < MEMORY ? visible.filter((cell) => this.isTrusted[cell]) : [];
    const hasPast = kept.length >= FEWEST_CELLS, trusted = hasPast ? kept : visible;
    const mean = (/** @type {(cell: number) => number} */ value) => trusted.reduce((sum, cell) => sum + value(cell), 0) / trusted.length;
    this.middle = [mean((cell) => cell % columns), mean((cell) => Math.floor(cell / columns))];
    let vote = hasPast ? this.vote(trusted, true) : null, steps = 1;
    // In another light, the old fit would lead the new one astray.
    if (!vote || Math.hypot(...vote.gain) > SMALL_GAIN || vote.weight < AGREEING * trusted.length) {
      fit.fill(0).set(unchanged());
      [vote, steps] = [this.vote(trusted, false), 10];
    }
    fit.set(exposed(fit.subarray(0, SLOPE), vote.gain));
    const most = steps > 1 ? Infinity : this.deviation * Math.exp(ERROR_GROWTH * seconds);
    while (steps--) this.refine(trusted, most);
    const fitted = fit.slice(0, SLOPE);
    // No curve may turn lighter colours darker.
    for (let at = 3; at < SLOPE; at++) fitted[at] = Math.max(fitted[at], fitted[at - 3] - (at < 6 || at > 8 ? 0 : 0.1));
    const shown = this.curve || fitted, share = followedShare(this.change(shown, fitted), seconds, this.deviation);
    this.curve = shown.map((point, at) => point + share * (fitted[at] - point));
    this.time = frame.time;
  }

  /**
   * Returns the change of exposure that most cells show. It starts the fit, which fingers could otherwise capture.
   * @param {number[]} trusted
   * @param {boolean} hasPast
   */
  vote(trusted, hasPast) {
    const { swatches: { seen }, error } = this, votes = new Votes(0.12), gain = [0, 0, 0];
    this.predict();
    for (const cell of trusted) {
      for (let at = 3 * cell, channel = 0; channel < 3; at++, channel++) gain[channel] = Math.log((seen[at] + TOE) / (Math.max(seen[at] - error[at], 0) + TOE));
      votes.add(gain, 1);
    }
    return votes.winner(hasPast);
  }

  /**
   * Returns the factor of the light on a cell, by the slope.
   * @param {number} across
   * @param {number} down
   */
  shading(across, down) {
    return 1 + this.fit[SLOPE] * across + this.fit[SLOPE + 1] * down;
  }

  /** @param {number} cell */
  across(cell) {
    return ((cell % this.swatches.columns) - this.middle[0]) / this.swatches.columns;
  }

  /** @param {number} cell */
  down(cell) {
    return (Math.floor(cell / this.swatches.columns) - this.middle[1]) / this.swatches.rows;
  }

  /** Works out what the fit makes of each cell, and how far off that is. */
  predict() {
    const { fit, tone, bleed, error, slopes, misses, swatches: { tones, count, columns, visible, seen } } = this;
    slopes.fill(0);
    for (let cell = 0, at = 0; cell < count; cell++) {
      const shading = this.shading(this.across(cell), this.down(cell));
      for (let channel = 0; channel < 3; channel++, at++) {
        let sum = 0;
        for (let from = 9 * at + 1, share = 1 - tones[9 * at]; from < 9 * at + 9; from += 4, share = 1 - share) {
          const value = shading * (tones[from] * fit[channel] + tones[from + 1] * fit[channel + 3] + tones[from + 2] * fit[channel + 6] + tones[from + 3] * fit[channel + 9]);
          sum += share * Math.min(Math.max(value, 0), 1);
          // A clipped tone says only that the curve is past white.
          if (value < 1) for (let point = 0; point < 4; point++) slopes[4 * at + point] += shading * share * tones[from + point];
        }
        tone[at] = sum;
      }
    }
    for (const cell of visible) {
      const [left, right] = [cell % columns ? -3 : 0, (cell + 1) % columns ? 3 : 0];
      const [up, under] = [cell < columns ? 0 : -3 * columns, cell + columns < count ? 3 * columns : 0];
      misses[cell] = 0;
      for (let at = 3 * cell; at < 3 * cell + 3; at++) {
        const across = (bleed[2 * at] = tone[at + left] + tone[at + right] - 2 * tone[at]);
        const down = (bleed[2 * at + 1] = tone[at + up] + tone[at + under] - 2 * tone[at]);
        error[at] = seen[at] - tone[at] - fit[BLUR] * across - fit[BLUR + 1] * down;
        misses[cell] += error[at] ** 2 / 3;
      }
    }
  }

  /**
   * Takes one Gauss-Newton step, with Tukey's weights.
   * @param {number[]} trusted The cells that say how large an error is usual.
   * @param {number} most The limit of that error.
   */
  refine(trusted, most) {
    const { fit, bleed, error, slopes, misses, swatches: { visible, sides } } = this;
    this.predict();
    const sorted = Float32Array.from(trusted, (cell) => misses[cell]).sort();
    const variance = Math.max(Math.min(2 * sorted[Math.floor(SUREST_SHARE * sorted.length)], most ** 2), LEAST_ERROR ** 2);
    this.deviation = Math.sqrt(variance);
    const precision = 1 / this.swatches.count / (variance / INDEPENDENT_CELLS + BIAS ** 2);
    // A dim picture's curve is smaller all over.
    const white = Math.min(0.15 + (fit[9] + fit[10] + fit[11]) / 3, 1.15);
    const matrix = PRIOR.map((each) => each / white ** 2), vector = new Float64Array(UNKNOWNS);
    for (let at = 0; at < SLOPE; at++) {
      matrix[at * UNKNOWNS + at] += DAMPING;
      vector[at] = DAMPING * fit[at];
    }
    for (let at = SLOPE; at < UNKNOWNS; at++) {
      const weight = (matrix[at * UNKNOWNS + at] = (at < BLUR ? SLOPE_DEVIATION : BLUR_DEVIATION) ** -2);
      if (at >= BLUR) vector[at] = weight * Math.min(PIXEL_BLEED / sides[at - BLUR], 1 / 3);
    }
    // A channel's equation has only eight of the unknowns, so it is summed apart.
    const own = new Float64Array(64), ownVector = new Float64Array(8), row = new Float64Array(8);
    for (let channel = 0; channel < 3; channel++) {
      const places = [channel, channel + 3, channel + 6, channel + 9, SLOPE, SLOPE + 1, BLUR, BLUR + 1];
      own.fill(0);
      ownVector.fill(0);
      for (const cell of visible) {
        const at = 3 * cell + channel, closeness = 1 - misses[cell] / (OUTLIER ** 2 * variance);
        if (!(this.isTrusted[cell] = +(closeness > 0))) continue;
        let unclipped = 0;
        for (let point = 0; point < 4; point++) unclipped += (row[point] = slopes[4 * at + point]) * fit[places[point]];
        row[4] = unclipped * this.across(cell);
        row[5] = unclipped * this.down(cell);
        row[6] = bleed[2 * at];
        row[7] = bleed[2 * at + 1];
        let aim = error[at] + unclipped;
        for (let n = 4; n < 8; n++) aim += row[n] * fit[places[n]];
        addEquation(own, ownVector, 8, row, aim, closeness * closeness * precision);
      }
      for (let one = 0; one < 8; one++) {
        vector[places[one]] += ownVector[one];
        for (let other = 0; other <= one; other++) matrix[places[one] * UNKNOWNS + places[other]] += own[8 * one + other];
      }
    }
    if (solveSymmetric(matrix, vector, UNKNOWNS)) fit.set(vector);
  }

  /**
   * Returns how much two curves differ on the artwork's own tones, which are those that have been measured.
   * @param {Float64Array} one
   * @param {Float64Array} other
   */
  change(one, other) {
    const { slopes, swatches: { visible } } = this;
    let sum = 0;
    for (const cell of visible) {
      for (let channel = 0; channel < 3; channel++) {
        let apart = 0;
        for (let at = channel, from = 12 * cell + 4 * channel; at < SLOPE; at += 3, from++) apart += slopes[from] * (one[at] - other[at]);
        sum += apart * apart;
      }
    }
    return Math.sqrt(sum / (3 * visible.length));
  }
}
