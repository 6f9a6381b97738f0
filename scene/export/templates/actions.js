// The table of what a trigger can do. model/timing/actions.py has the same rows.
import { MAX_COUNT, TIME_EPSILON } from "./state.js";

/** @import { Action, ActionTarget, DirectorState } from "./state.js" */
/** @typedef {(state: DirectorState, target: ActionTarget, given: Action["arguments"]) => void} Run */

/**
 * Resumes the target. A sound that has played to its end starts again.
 * @type {Run}
 */
function play(state, target, given) {
  const end = target.soundEnd;
  if (end && state.elapsed[end[0]] + 10 * TIME_EPSILON >= end[1]) restart(state, target, given);
  target.clocks.forEach((clock) => state.paused.delete(clock));
}

/** @type {Run} */
function pause(state, target) {
  target.clocks.forEach((clock) => state.paused.add(clock));
}

/** @type {Run} */
function toggle(state, target, given) {
  (target.clocks.some((clock) => state.paused.has(clock)) ? play : pause)(state, target, given);
}

/** @type {Run} */
function restart(state, target) {
  target.clocks.forEach((clock) => state.paused.delete(clock));
  target.clocks.forEach((clock) => state.rewind(clock));
}

/** @type {Run} */
function switchVisibility(state, target) {
  if (!state.hidden.delete(target.name)) state.hidden.add(target.name);
}

/** @type {Run} */
function add(state, { name }, { amount }) {
  const total = Number(state.counters.get(name)) + Number(amount);
  state.counters.set(name, Math.min(Math.max(total, -MAX_COUNT), MAX_COUNT));
}

/** @type {Record<string, Run>} */
export const ACTIONS = {
  play,
  pause,
  toggle,
  restart,
  show: (state, target) => state.hidden.delete(target.name),
  hide: (state, target) => state.hidden.add(target.name),
  switch: switchVisibility,
  add,
  set: (state, { name }, { value }) => state.counters.set(name, Number(value)),
  // The code that gets the real tap opens the link.
  open: (state, _target, { url }) => { state.link = state.link || String(url); },
};
