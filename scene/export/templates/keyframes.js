// Interpolates keyframes and ready-made motions. The twins are keyframes.py and motion.py in model/timing/.
import { TIME_EPSILON } from "./state.js";

/**
 * Rows of time, value and, unless it is linear, the ease that arrives there.
 * @template T
 * @typedef {[number, T, string?][]} Track
 */
/**
 * @typedef {["loop" | "pingpong", number]} Repeat How keyframes repeat, and the time of the last one.
 * @typedef {Partial<Record<"float" | "spin" | "pulse" | "pop-in", [number, number]>>} Waves An amount and a period for each.
 */

/** @type {Record<string, (share: number) => number>} */
const EASES = {
  linear: (x) => x,
  "ease-in": (x) => x * x,
  "ease-out": (x) => x * (2 - x),
  "ease-in-out": (x) => x * x * (3 - 2 * x),
  step: () => 0,
};

/**
 * Returns the time among the keyframes that a time on the clock comes to.
 * @param {number} time
 * @param {Repeat} [repeat]
 */
export function wrappedTime(time, [mode, period] = ["loop", 0]) {
  if (!period) return time;
  const passes = Math.floor((time + TIME_EPSILON) / period);
  const within = Math.max(time - passes * period, 0);
  return mode === "pingpong" && passes % 2 ? period - within : within;
}

/**
 * Interpolates a track. It holds its first value before, and its last after.
 * @template {number | number[]} T
 * @param {Track<T>} track
 * @param {number} time
 * @returns {T}
 */
export function valueAt(track, time) {
  const after = track.findIndex((row) => row[0] > time + TIME_EPSILON);
  if (after <= 0) return track[after < 0 ? track.length - 1 : 0][1];
  const [start, from] = track[after - 1];
  const [end, to, ease] = track[after];
  const share = EASES[ease || "linear"]((time - start) / (end - start));
  const mix = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * share;
  return /** @type {T} */ (Array.isArray(from) && Array.isArray(to) ? from.map((a, axis) => mix(a, to[axis])) : mix(+from, +to));
}

/**
 * Returns how far its motions have moved an object, so many seconds after it appears.
 * @param {Waves} waves
 * @param {number} time
 */
export function offset({ float = [0, 1], spin = [0, 1], pulse = [0, 1], "pop-in": pop }, time) {
  const swing = (/** @type {number[]} */ wave) => wave[0] * Math.sin((2 * Math.PI * time) / wave[1]);
  const left = pop ? Math.max(1 - time / pop[1], 0) : 0;
  const popped = pop ? 1 - left ** 3 + 17 * pop[0] * left ** 2 * (1 - left) : 1;
  return { lift: swing(float), turn: (spin[0] * time) / spin[1], growth: (1 + swing(pulse)) * popped };
}
