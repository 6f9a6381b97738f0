// Decides which objects are showing, and how far each one's clock has run.
// `StateMachine` in model/timing/director.py is the twin, name for name.
import { ACTIONS } from "./actions.js";
import { CONDITIONS } from "./conditions.js";
import { DirectorState, TIME_EPSILON } from "./state.js";

/** @import { ClockKey, Plan, Rule } from "./state.js" */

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
    for (let change = this.nextChange(); change <= time + TIME_EPSILON; change = this.nextChange()) {
      const due = this.dueTimes().filter(([at]) => at <= change + TIME_EPSILON).map(([, number]) => number);
      this.runClocks(change);
      if (due.length) {
        due.forEach((number) => state.met.add(number));
        this.fire(due);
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
    return { elapsed, running: state.running, showing: state.showing };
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
      if (rule.delay) {
        const due = this.state.time + rule.delay;
        delayed.splice(delayed.filter(([at]) => at <= due + TIME_EPSILON).length, 0, [due, rule]);
      } else {
        this.act(rule);
      }
    }
  }

  /** @param {Rule} rule */
  act(rule) {
    for (const target of rule.targets) {
      for (const action of rule.actions) ACTIONS[action.name](this.state, target, action.arguments);
    }
  }

  /** Works out the parts of the state that follow from the rest, after a change. */
  settle() {
    const { state, plan: { clocks } } = this;
    state.running = clocks.map((key, clock) => this.isRunning(key, clock));
    state.showing = clocks.map((key) => this.isShowing(key));
    state.met = new Set(Array.from(state.met).filter((number) => this.wait(number) <= TIME_EPSILON));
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
