// The records that the director runs on. model/timing/state.py declares the same, and explains each field.

/**
 * @typedef {{ anchor: string | null, controls: string[] }} ClockKey
 * @typedef {{ wait: boolean, replay: boolean, pauseWhenLost: boolean, hideWhenLost: boolean }} AnchorRules
 * @typedef {{ name: string, clocks: number[], soundEnd: [number, number] | null }} ActionTarget
 * @typedef {{ name: string, target: ActionTarget, arguments: Record<string, unknown> }} Action
 * @typedef {{ counter: string, low: number, high: number }} CounterRange
 * @typedef {{ when: string, clock: number, settings: unknown, delay: number, actions: Action[], guard: CounterRange | null, once: string | null }} Rule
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
 * @property {[string, number][]} counters
 */

export const TIME_EPSILON = 1e-7;
export const MAX_COUNT = 999999999;

/** The director's state at its latest change. WeChat's compiler may not take class fields. */
export class DirectorState {
  /** @param {Plan} plan */
  constructor(plan) {
    this.elapsed = plan.clocks.map(() => 0);
    this.restarts = plan.clocks.map(() => 0);
    this.paused = new Set(plan.paused);
    this.hidden = new Set(plan.hidden);
    this.counters = new Map(plan.counters);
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
    /** @type {Map<number, number>} */
    this.met = new Map();
    /** @type {Set<string>} */
    this.spent = new Set();
    /** @type {string | null} */
    this.link = null;
  }

  /** @param {number} clock */
  rewind(clock) {
    this.elapsed[clock] = 0;
    this.restarts[clock] += 1;
  }

  /** @param {CounterRange | null} guard */
  holds(guard) {
    if (!guard) return true;
    const value = Number(this.counters.get(guard.counter));
    return guard.low <= value && value <= guard.high;
  }
}
