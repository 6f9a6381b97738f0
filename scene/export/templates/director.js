// Decides which objects are showing, and how far each one's clock has run.
// `StateMachine` in model/timing/director.py is the twin, name for name.
import { ACTIONS } from "./actions.js";
import { CONDITIONS } from "./conditions.js";
import { DirectorState, TIME_EPSILON } from "./state.js";

/** @import { ClockKey, Plan, Rule } from "./state.js" */

const MOST_ROUNDS = 1000;
const MOST_DELAYED = 10000;

/**
 * Throws for a name that the table lacks, so that no trigger is ignored in silence.
 * @param {string} kind
 * @param {object} table
 * @param {string} name
 */
function checkKnown(kind, table, name) {
  if (!Object.keys(table).includes(name)) throw new Error(`unknown ${kind}: ${name}`);
}

/** Runs a plan forward in time. It keeps no past. */
export class StateMachine {
  /** @param {Plan} plan */
  constructor(plan) {
    for (const { when, actions } of plan.rules) {
      checkKnown("condition", CONDITIONS, when);
      actions.forEach(({ name }) => checkKnown("action", ACTIONS, name));
    }
    this.plan = plan;
    this.state = new DirectorState(plan);
    this.settle();
  }

  /**
   * Makes each change that is due by `time` at its own moment, so that no time is lost.
   * @param {number} time
   */
  advance(time) {
    const { state } = this;
    let rounds = 0;
    for (let change = this.nextChange(); change <= time + TIME_EPSILON; change = this.nextChange()) {
      const due = this.dueTimes().filter(([at]) => at <= change + TIME_EPSILON).map(([, number]) => number);
      rounds = Number(due.length > 0) + (change <= state.time + TIME_EPSILON ? rounds : 0);
      this.runClocks(change);
      if (due.length) {
        due.forEach((number) => state.met.set(number, state.restarts[this.plan.rules[number].clock]));
        this.fire(rounds <= MOST_ROUNDS ? due : []);
      } else {
        this.act(state.delayed.splice(0, 1)[0][1]);
      }
      this.settle();
    }
  }

  /**
   * Advances to an event, and fires the rules that listen for it.
   * @param {{ time: number, kind: string, subject: string }} event
   */
  handle({ time, kind, subject }) {
    this.advance(time);
    this.runClocks(time);
    this.state.link = null;
    const { accept } = CONDITIONS[kind];
    if (!accept || accept(this.state, this.plan, subject)) {
      this.fire(this.plan.listeners[`${kind} ${subject}`] || []);
      this.settle();
    }
  }

  /**
   * Returns the clocks at a time that has been advanced to.
   * @param {number} time
   */
  clockStates(time) {
    const { state } = this;
    const passed = Math.max(time - state.time, 0);
    const elapsed = state.elapsed.map((before, clock) => before + (state.running[clock] ? passed : 0));
    return { elapsed, running: state.running, showing: state.showing, counters: new Map(state.counters) };
  }

  /** Returns when a polled or delayed rule is next due, unless an event comes first. */
  nextChange() {
    const delayed = this.state.delayed.length ? this.state.delayed[0][0] : Infinity;
    return Math.min(delayed, ...this.dueTimes().map(([at]) => at));
  }

  /** Returns the time and the number of each polled rule that can fire. */
  dueTimes() {
    const { state } = this;
    return this.plan.polled.filter((number) => !state.met.has(number)).map((number) => [state.time + this.wait(number), number]);
  }

  /** @param {number} number */
  wait(number) {
    const rule = this.plan.rules[number];
    const { wait } = CONDITIONS[rule.when];
    return wait ? wait(this.state, rule) : Infinity;
  }

  /** @param {number} time */
  runClocks(time) {
    this.state.elapsed = this.clockStates(time).elapsed;
    this.state.time = Math.max(time, this.state.time);
  }

  /** @param {number[]} numbers */
  fire(numbers) {
    const { delayed } = this.state;
    for (const rule of numbers.map((number) => this.plan.rules[number])) {
      if (!rule.delay) {
        this.act(rule);
      } else if (delayed.length < MOST_DELAYED) {
        const due = this.state.time + rule.delay;
        delayed.splice(delayed.filter(([at]) => at <= due + TIME_EPSILON).length, 0, [due, rule]);
      }
    }
  }

  /** @param {Rule} rule */
  act(rule) {
    const { state } = this;
    if ((rule.once && state.spent.has(rule.once)) || !state.holds(rule.guard)) return;
    if (rule.once) state.spent.add(rule.once);
    for (const action of rule.actions) ACTIONS[action.name](state, action.target, action.arguments);
  }

  /** Works out the parts of the state that follow from the rest, after a change. */
  settle() {
    const { state, plan: { clocks } } = this;
    state.running = clocks.map((key, clock) => this.isRunning(key, clock));
    state.showing = clocks.map((key) => this.isShowing(key));
    state.met = new Map(Array.from(state.met).filter(([number, restarts]) => this.isStillMet(number, restarts)));
  }

  /**
   * @param {number} number
   * @param {number} restarts
   */
  isStillMet(number, restarts) {
    const rule = this.plan.rules[number];
    if (CONDITIONS[rule.when].isOnceARun) return restarts === this.state.restarts[rule.clock];
    return this.wait(number) <= TIME_EPSILON;
  }

  /**
   * @param {ClockKey} key
   * @param {number} clock
   */
  isRunning(key, clock) {
    const { state } = this;
    if (state.paused.has(clock) || key.controls.some((name) => state.hidden.has(name))) return false;
    if (key.anchor === null || state.present.has(key.anchor)) return true;
    const anchor = this.plan.anchors[key.anchor];
    return !(state.everFound.has(key.anchor) ? anchor.pauseWhenLost : anchor.wait);
  }

  /** @param {ClockKey} key */
  isShowing(key) {
    const { state } = this;
    if (key.controls.some((name) => state.hidden.has(name))) return false;
    if (key.anchor === null || state.present.has(key.anchor)) return true;
    return state.everFound.has(key.anchor) && !this.plan.anchors[key.anchor].hideWhenLost;
  }
}
