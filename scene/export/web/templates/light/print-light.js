// Fits the curves that take a print's artwork to the camera's picture of it.
//
// The unknowns are the 12 numbers of a curve, the light's slope across and down the print, how far blur has mixed each cell with
// its neighbours across and down, and how far burnt-out paper has eaten into lettering. The last three would pass for a washed-out curve.
import { addEquation, solveSymmetric } from "../tracker/algebra.js";
import { exposed, followedShare, TOE, unchanged } from "./curve.js";
import { Swatches } from "./swatches.js";
import { Votes } from "./votes.js";

/** @import { Frame } from "./meter.js" */
/** @import { SwatchData } from "./swatches.js" */

const UNKNOWNS = 17, WHITE = 9, SLOPE = 12, BLUR = 14, THINNING = 16;
// With fewer cells in view than this, the light stays as it was.
const FEWEST_CELLS = 8;
// The cells' errors are far from independent, so together they count as so many, and so much error never averages out.
const INDEPENDENT_CELLS = 40, BIAS = 0.003;
// The error is judged by the best share of the cells, so that fingers may cover the rest. It is never under so much.
const SUREST_SHARE = 0.35, LEAST_ERROR = 0.006;
// It may grow at this rate a second, so that glare which creeps over the print is not taken for the usual error.
const ERROR_GROWTH = 0.4;
// A frame whose error has grown this much more than its light is spoilt by glare, and is left out.
const SPOILT = 1.6;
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
  { weights: [1, -2, 1, 0], shared: 0.15, own: 0.04 },
  { weights: [0, 1, -2, 1], shared: 0.15, own: 0.04 },
];
// Burnt-out paper hides how far white is past 1, and thins lettering by more or less with the focus. So where a whole print is burnt
// out, white is drawn to a usual burn of about a stop, the shapes count for more, and the thinning is all but free.
const USUAL_BURN = 0.35, BURN_DEVIATION = 0.03, BURNT_STIFFNESS = 20, THINNING_DEVIATION = 1.2;
// However little is burnt out, thin lettering must not carry white far past that burn.
const RUNAWAY_DEVIATION = 0.25;
// Paper that is only just white takes no ink away. The burn is believed as the share of lost ink goes from the first of these to the second.
const LOST_INK = [0.025, 0.08];
// A cell that is so much darker than the artwork is under a finger, and says nothing of the ink. None counts as lighter by more.
const COVERED = 0.1;
// This keeps a control point where it is while clipping hides it.
const DAMPING = 2;
const SLOPE_DEVIATION = 0.1, BLUR_DEVIATION = 0.04;
// The frame's own pixels mix about this much of one, on each side of a cell, with its neighbour.
const PIXEL_BLEED = 0.15;

const PRIOR = new Float64Array(UNKNOWNS ** 2);
for (const { weights, shared, own } of SHAPES) {
  for (const channel of [-1, 0, 1, 2]) {
    const row = Array.from({ length: UNKNOWNS }, (_, at) => (weights[Math.floor(at / 3)] || 0) * (channel < 0 ? 1 / 3 : +(at % 3 === channel) - 1 / 3));
    addEquation(PRIOR, [], UNKNOWNS, row, 0, (channel < 0 ? shared : own) ** -2);
  }
}

const clamp = (/** @type {number} */ value, /** @type {number} */ least, /** @type {number} */ most) => Math.min(Math.max(value, least), most);
const mean = (/** @type {number[]} */ cells, /** @type {(cell: number) => number} */ value) => cells.reduce((sum, cell) => sum + value(cell), 0) / cells.length;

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
  /** The share of the print that is burnt out, and the likeliest white if it is. */
  burn = { share: 0, white: 1 };

  /** @param {SwatchData} data */
  constructor(data) {
    this.swatches = new Swatches(data);
    const { count } = this.swatches;
    /** By cell and channel: what the curve makes of it, what its neighbours add across and down, what thinning adds, and the error. */
    this.tone = new Float32Array(3 * count);
    this.bleed = new Float32Array(9 * count);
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
    this.middle = [mean(trusted, (cell) => cell % columns), mean(trusted, (cell) => Math.floor(cell / columns))];
    this.burn = { share: mean(trusted, (cell) => swatches.burnt[cell]), white: 1 + USUAL_BURN * clamp((this.lostInk() - LOST_INK[0]) / (LOST_INK[1] - LOST_INK[0]), 0, 1) };
    const before = { fit: fit.slice(), isTrusted: this.isTrusted.slice(), deviation: this.deviation };
    let vote = hasPast ? this.vote(trusted, true) : null, steps = 1;
    // In another light, the old fit would lead the new one astray.
    if (!vote || Math.hypot(...vote.gain) > SMALL_GAIN || vote.share < AGREEING) {
      fit.fill(0).set(unchanged());
      [vote, steps] = [this.vote(trusted, false), 10];
    }
    fit.set(exposed(fit.subarray(0, SLOPE), vote.gain));
    const most = steps > 1 ? Infinity : this.deviation * Math.exp(ERROR_GROWTH * seconds);
    while (steps--) this.refine(trusted, most);
    if (hasPast && this.deviation > SPOILT * before.deviation * Math.exp(Math.max(0, ...vote.gain) + ERROR_GROWTH * seconds)) {
      [this.fit, this.isTrusted, this.deviation] = [before.fit, before.isTrusted, before.deviation];
      return;
    }
    // Where a quarter of the print is burnt out and white is clipped, objects are no darker than they were made.
    const fitted = unchanged().map((point, at) => Math.max(fit[at], point - Math.max(1 - 4 * this.burn.share, 10 * (1 - fit[WHITE + (at % 3)]), 0)));
    // No curve may turn lighter colours darker.
    for (let at = 3; at < SLOPE; at++) fitted[at] = Math.max(fitted[at], fitted[at - 3] - (at < 6 || at > 8 ? 0 : 0.1));
    const shown = this.curve || fitted, share = followedShare(this.change(shown, fitted), seconds, this.deviation);
    this.curve = shown.map((point, at) => point + share * (fitted[at] - point));
    this.time = frame.time;
  }

  /** Returns the share of the artwork's ink that the picture lacks. */
  lostInk() {
    const { visible, seen, means } = this.swatches;
    let lost = 0, ink = 0.01;
    for (const cell of visible) {
      const lift = mean([0, 1, 2], (channel) => seen[3 * cell + channel] - means[3 * cell + channel]);
      if (lift < -COVERED) continue;
      lost += Math.min(lift, COVERED);
      ink += 1 - means[3 * cell + 1];
    }
    return lost / ink;
  }

  /**
   * Returns the change of exposure that most cells show. It starts the fit, which fingers could otherwise capture.
   * @param {number[]} trusted
   * @param {boolean} hasPast
   */
  vote(trusted, hasPast) {
    const { swatches: { seen }, tone, error } = this, votes = new Votes(0.12), gain = [0, 0, 0];
    this.predict();
    for (const cell of trusted) {
      for (let at = 3 * cell, channel = 0; channel < 3; at++, channel++) gain[channel] = Math.log((seen[at] + TOE) / (Math.max(seen[at] - error[at], 0) + TOE));
      // Black stays black in any light, so it has little say.
      votes.add(gain, seen[3 * cell + 1] + tone[3 * cell + 1] + 0.02);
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

  /**
   * Returns what a curve makes of one of the artwork's tones.
   * @param {Float64Array} curve
   * @param {number} from Where the tone's weights start.
   * @param {number} channel
   */
  toned(curve, from, channel) {
    const { tones } = this.swatches;
    return tones[from] * curve[channel] + tones[from + 1] * curve[channel + 3] + tones[from + 2] * curve[channel + 6] + tones[from + 3] * curve[channel + 9];
  }

  /** Works out what the fit makes of each cell, and how far off that is. */
  predict() {
    const { fit, tone, bleed, error, slopes, misses, swatches: { tones, count, columns, visible, seen } } = this;
    slopes.fill(0);
    for (let cell = 0, at = 0; cell < count; cell++) {
      const shading = this.shading(this.across(cell), this.down(cell));
      for (let channel = 0; channel < 3; channel++, at++) {
        let sum = 0, contrast = 0;
        for (let from = 9 * at + 1, share = 1 - tones[9 * at]; from < 9 * at + 9; from += 4, share = 1 - share) {
          const value = shading * this.toned(fit, from, channel), shown = clamp(value, 0, 1);
          sum += share * shown;
          contrast = shown - contrast;
          // A clipped tone says only that the curve is past white.
          if (value < 1) for (let point = 0; point < 4; point++) slopes[4 * at + point] += shading * share * tones[from + point];
        }
        tone[at] = sum;
        bleed[3 * at + 2] = tones[9 * at] * (1 - tones[9 * at]) * contrast;
      }
    }
    for (const cell of visible) {
      const [left, right] = [cell % columns ? -3 : 0, (cell + 1) % columns ? 3 : 0];
      const [up, under] = [cell < columns ? 0 : -3 * columns, cell + columns < count ? 3 * columns : 0];
      misses[cell] = 0;
      for (let at = 3 * cell; at < 3 * cell + 3; at++) {
        const across = (bleed[3 * at] = tone[at + left] + tone[at + right] - 2 * tone[at]);
        const down = (bleed[3 * at + 1] = tone[at + up] + tone[at + under] - 2 * tone[at]);
        error[at] = seen[at] - tone[at] - fit[BLUR] * across - fit[BLUR + 1] * down - fit[THINNING] * bleed[3 * at + 2];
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
    const { fit, bleed, error, slopes, misses, burn, swatches: { visible, sides } } = this;
    this.predict();
    const sorted = Float32Array.from(trusted, (cell) => misses[cell]).sort();
    const variance = Math.max(Math.min(2 * sorted[Math.floor(SUREST_SHARE * sorted.length)], most ** 2), LEAST_ERROR ** 2);
    this.deviation = Math.sqrt(variance);
    const precision = 1 / this.swatches.count / (variance / INDEPENDENT_CELLS + BIAS ** 2);
    // A dim picture's curve is smaller all over.
    const white = Math.min(0.15 + (fit[9] + fit[10] + fit[11]) / 3, 1.15);
    const matrix = PRIOR.map((each) => (each * (1 + BURNT_STIFFNESS * burn.share ** 3)) / white ** 2), vector = new Float64Array(UNKNOWNS);
    const pull = (/** @type {number} */ at, /** @type {number} */ aim, /** @type {number} */ weight) => {
      matrix[at * UNKNOWNS + at] += weight;
      vector[at] += weight * aim;
    };
    for (let at = 0; at < SLOPE; at++) pull(at, fit[at], DAMPING);
    for (let at = WHITE; at < SLOPE; at++) pull(at, burn.white, burn.share ** 3 / BURN_DEVIATION ** 2 + +(fit[at] > burn.white) / RUNAWAY_DEVIATION ** 2);
    for (const way of [0, 1]) {
      pull(SLOPE + way, 0, SLOPE_DEVIATION ** -2);
      pull(BLUR + way, Math.min(PIXEL_BLEED / sides[way], 1 / 3), BLUR_DEVIATION ** -2);
    }
    pull(THINNING, 0, (0.025 + THINNING_DEVIATION * burn.share) ** -2);
    // A channel's equation has only nine of the unknowns, so it is summed apart.
    const own = new Float64Array(81), ownVector = new Float64Array(9), row = new Float64Array(9);
    for (let channel = 0; channel < 3; channel++) {
      const places = [channel, channel + 3, channel + 6, channel + 9, SLOPE, SLOPE + 1, BLUR, BLUR + 1, THINNING];
      own.fill(0);
      ownVector.fill(0);
      for (const cell of visible) {
        const at = 3 * cell + channel, closeness = 1 - misses[cell] / (OUTLIER ** 2 * variance);
        if (!(this.isTrusted[cell] = +(closeness > 0))) continue;
        let unclipped = 0;
        for (let point = 0; point < 4; point++) unclipped += (row[point] = slopes[4 * at + point]) * fit[places[point]];
        row[4] = unclipped * this.across(cell);
        row[5] = unclipped * this.down(cell);
        for (let n = 0; n < 3; n++) row[6 + n] = bleed[3 * at + n];
        let aim = error[at] + unclipped;
        for (let n = 4; n < 9; n++) aim += row[n] * fit[places[n]];
        addEquation(own, ownVector, 9, row, aim, closeness * closeness * precision);
      }
      for (let one = 0; one < 9; one++) {
        vector[places[one]] += ownVector[one];
        for (let other = 0; other <= one; other++) matrix[places[one] * UNKNOWNS + places[other]] += own[9 * one + other];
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
    const { tones, visible } = this.swatches;
    const apart = (/** @type {number} */ from, /** @type {number} */ channel) => Math.min(this.toned(one, from, channel), 1) - Math.min(this.toned(other, from, channel), 1);
    return Math.sqrt(mean(visible, (cell) => mean([0, 1, 2], (channel) => {
      const at = 9 * (3 * cell + channel);
      return ((1 - tones[at]) * apart(at + 1, channel) + tones[at] * apart(at + 5, channel)) ** 2;
    })));
  }
}
