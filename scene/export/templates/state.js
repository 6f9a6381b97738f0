// The records that the director runs on. model/timing/state.py declares the same, and explains each field.

/**
 * @typedef {{ anchor: string | null, controls: string[] }} ClockKey
 * @typedef {{ wait: boolean, replay: boolean, pauseWhenLost: boolean, hideWhenLost: boolean }} AnchorRules
 * @typedef {{ name: string, arguments: Record<string, unknown> }} Action
 * @typedef {{ name: string, clocks: number[], soundEnd: [number, number] | null }} ActionTarget
 * @typedef {{ when: string, clock: number, settings: unknown, delay: number, actions: Action[], targets: ActionTarget[] }} Rule
 */

/**
 * All that the director needs to know of a scene. The export works it out.
 * @typedef {object} Plan
 * @property {ClockKey[]} clocks
 * @property {Record<string, AnchorRules>} anchors
 * @property {number[]} paused
 * @property {string[]} hidden
 * @property {Rule[]} rules
 * @property {Record<string, number[] | undefined>} listeners
 * @property {number[]} polled
 */

export const TIME_EPSILON = 1e-7;

/** The director's state at its latest change. WeChat's compiler may not take class fields. */
export class DirectorState {
  /** @param {Plan} plan */
  constructor(plan) {
    this.elapsed = plan.clocks.map(() => 0);
    this.restarts = plan.clocks.map(() => 0);
    this.paused = new Set(plan.paused);
    this.hidden = new Set(plan.hidden);
    this.time = 0;
    /** @type {boolean[]} */
    this.running = [];
    /** @type {boolean[]} */
    this.showing = [];
    /** @type {Set<string>} */
    this.present = new Set();
    /** @type {Set<string>} */
    this.everFound = new Set();
    /** @type {[number, Rule][]} */
    this.delayed = [];
    /** @type {Set<number>} */
    this.met = new Set();
  }

  /** @param {number} clock */
  rewind(clock) {
    this.elapsed[clock] = 0;
    this.restarts[clock] += 1;
  }
}
