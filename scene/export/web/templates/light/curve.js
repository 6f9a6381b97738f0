// A curve is `Appearance.light` of model/appearance.py, row by row: four control points, each with R, G and B.

/** sRGB plus this is a power of the light, so a change of exposure scales that sum. */
export const TOE = 0.055;
// Small changes are averaged over this many seconds. One of this size, where white is 1, is half followed in a frame.
const STEADYING = 0.4, SUDDEN = 0.02;

export function unchanged() {
  return Float64Array.from({ length: 12 }, (_, at) => Math.floor(at / 3) / 3);
}

/**
 * Returns the curve after a change of exposure.
 * @param {Float64Array} curve
 * @param {number[]} gain For each channel, the logarithm of the factor of encoded values.
 */
export function exposed(curve, gain) {
  const factors = gain.map(Math.exp);
  return curve.map((point, at) => (point + TOE) * factors[at % 3] - TOE);
}

/**
 * Returns the share of a measured change to follow now, so that noise does not flicker and a switch does not lag.
 * @param {number} change Where white is 1.
 * @param {number} seconds Since the last measurement.
 * @param {number} error That of the measurement. A change has to stand out from it to count as sudden.
 */
export function followedShare(change, seconds, error = 0) {
  return 1 - Math.exp(-seconds / STEADYING) / (1 + (change / (SUDDEN + error)) ** 3);
}
