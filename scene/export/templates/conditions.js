// The table of what can fire a trigger. It has the exported rows of model/timing/conditions.py, which explains them.
// The export has already checked their needs, and put their listeners and settings in the plan.
import { TIME_EPSILON } from "./state.js";

/** @import { CounterRange, DirectorState, Plan, Rule } from "./state.js" */
/**
 * @typedef {(state: DirectorState, plan: Plan, subject: string) => boolean} Accept
 * @typedef {(state: DirectorState, rule: Rule) => number} Wait
 */

/** @type {Accept} */
function find(state, plan, anchor) {
  if (state.present.has(anchor) || !plan.anchors[anchor]) return false;
  if (state.everFound.has(anchor) && plan.anchors[anchor].replay) {
    plan.clocks.forEach((key, clock) => key.anchor === anchor && state.rewind(clock));
  }
  state.present.add(anchor);
  state.everFound.add(anchor);
  return true;
}

/** @type {Accept} */
function lose(state, _plan, anchor) {
  return state.present.delete(anchor);
}

/** @type {Wait} */
function untilStart(state, rule) {
  return state.running[rule.clock] ? Math.max(Number(rule.settings) - state.elapsed[rule.clock], 0) : Infinity;
}

/**
 * Returns the seconds until the next end of a pass. One that is just over does not count.
 * @type {Wait}
 */
function untilEnd(state, rule) {
  const [firstEnd, period, last] = /** @type {[number, number | null, number | null]} */ (rule.settings);
  const past = state.elapsed[rule.clock] - firstEnd;
  if (!state.running[rule.clock]) return Infinity;
  if (past + 10 * TIME_EPSILON < 0) return -past;
  const left = last === null ? Infinity : last - firstEnd - past;
  if (period === null || left <= 10 * TIME_EPSILON) return Infinity;
  return Math.min((Math.floor((past + 10 * TIME_EPSILON) / period) + 1) * period - past, left);
}

/** @type {Wait} */
function untilReached(state, rule) {
  return state.holds(/** @type {CounterRange} */ (rule.settings)) ? 0 : Infinity;
}

/** @type {Record<string, { accept?: Accept, wait?: Wait, isOnceARun?: boolean }>} */
export const CONDITIONS = {
  found: { accept: find },
  lost: { accept: lose },
  tap: {},
  start: { wait: untilStart, isOnceARun: true },
  end: { wait: untilEnd },
  reached: { wait: untilReached },
  "mouth-open": {},
  pinch: {},
};
