// The table of what a trigger can do. model/timing/actions.py has the same rows.
import { TIME_EPSILON } from "./state.js";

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

/** @type {Record<string, Run>} */
export const ACTIONS = {
  play,
  pause,
  toggle,
  restart,
  show: (state, target) => state.hidden.delete(target.name),
  hide: (state, target) => state.hidden.add(target.name),
  switch: switchVisibility,
  // The code that gets the real tap opens the object's `link`.
  open: () => {},
};
