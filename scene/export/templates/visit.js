// Keeps a visitor's remembered counters on their phone, and passes what happens to the client's own code. It sends nothing.
import { ACTIONS } from "./actions.js";
import { MAX_COUNT } from "./state.js";

/** @import { StateMachine } from "./director.js" */
/** @import { CounterRange, Rule } from "./state.js" */
/** @import { SceneData, Timeline } from "./timeline.js" */
/** @typedef {{ read: () => string | null, write: (text: string) => void }} Store */
/** @typedef {{ counters: [string, number][], spent: string[] }} Memory `spent` is in the order of acting. */

// What these actions did is still so on a later visit. A sound that played then does not play again.
const LASTING = ["show", "hide", "switch"];

/** @type {(rule: Rule) => string | undefined} */
const counterChangedBy = ({ actions }) => (actions.find(({ name }) => name === "add" || name === "set") || { target: { name: undefined } }).target.name;
/** @type {(rule: Rule) => CounterRange | null} */
const rangeOf = (rule) => (rule.when === "reached" ? /** @type {CounterRange} */ (rule.settings) : rule.guard);

/**
 * Returns the rules that act once, and change or test one of these counters.
 * @param {Rule[]} rules
 * @param {unknown[]} names
 */
function onceRules(rules, names) {
  return rules.filter((rule) => rule.once && [counterChangedBy(rule), (rangeOf(rule) || {}).counter].some((name) => names.includes(name)));
}

/**
 * Returns a scene in which finding or losing an anchor changes no remembered counter.
 * @param {SceneData} scene
 */
export function withoutStamps(scene) {
  const { plan, remembered } = scene;
  const isStamp = (/** @type {Rule} */ rule) => /found|lost/.test(rule.when) && remembered.some((name) => name === counterChangedBy(rule));
  const rules = plan.rules.map((rule) => (isStamp(rule) ? Object.assign({}, rule, { actions: [] }) : rule));
  return Object.assign({}, scene, { plan: Object.assign({}, plan, { rules }) });
}

/**
 * Brings a machine to where earlier visits left it.
 * @param {StateMachine} machine
 * @param {string[]} names The counters that are remembered.
 * @param {Memory} memory
 */
export function recall(machine, names, { counters, spent }) {
  const { state, plan: { rules } } = machine;
  /** @param {Rule} rule */
  const repeat = (rule) => {
    if (rule.once) state.spent.add(rule.once);
    for (const { name, target } of rule.actions) if (LASTING.includes(name)) ACTIONS[name](state, target, {});
  };
  /** @type {unknown[]} */
  const known = counters.map(([name]) => name).filter((name) => names.includes(name));
  for (const [name, value] of counters) if (known.includes(name)) state.counters.set(name, value);
  const remembered = onceRules(rules, names);
  for (const once of spent) remembered.filter((rule) => rule.once === once && !state.spent.has(once)).forEach(repeat);
  // A goal that was reached then has already changed its counter, and must not do so on every visit.
  rules.forEach((rule, number) => {
    const goal = rule.when === "reached" && !rule.once && !state.met.has(number) && rangeOf(rule);
    if (!goal || !state.holds(goal) || !known.includes(goal.counter) || !known.includes(counterChangedBy(rule))) return;
    state.met.set(number, 0);
    repeat(rule);
  });
  machine.settle();
}

/**
 * Returns what a store holds, or null if that is no memory.
 * @param {string} text
 * @returns {Memory | null}
 */
function parsed(text) {
  try {
    const { counters, spent } = /** @type {Memory} */ (JSON.parse(text));
    return { counters: counters.filter(([, value]) => Number.isInteger(value) && Math.abs(value) <= MAX_COUNT), spent: spent.map(String) };
  } catch (error) {
    console.warn(`What was remembered cannot be read: ${error}`);
    return null;
  }
}

export class Visit {
  /**
   * @param {Store} store It may throw, as in private browsing. The visit then goes on with no memory.
   * @param {(name: string, detail: object) => void} emit
   */
  constructor(store, emit) {
    this.store = store;
    this.emit = emit;
    /** What the store was last known to hold. */
    this.stored = "";
    this.spent = 0;
    this.isReadOnly = false;
  }

  /**
   * Gives a timeline what the store holds, if an earlier visit or another tab has changed that.
   * @param {Timeline} timeline
   */
  recall(timeline) {
    if (!timeline.scene.remembered.length) return;
    const text = this.attempt(() => this.store.read()) || "";
    const memory = text && text !== this.stored && parsed(text);
    this.stored = text;
    if (memory) timeline.recall(memory);
  }

  /**
   * Emits a timeline's news, and stores what it is to remember.
   * @param {Timeline} timeline
   */
  follow(timeline) {
    const { scene: { remembered }, machine: { state, plan } } = timeline;
    const news = timeline.news.splice(0);
    if (remembered.length && !this.isReadOnly && (news.length || state.spent.size !== this.spent)) {
      const kept = onceRules(plan.rules, remembered).map(({ once }) => once);
      const counters = remembered.map((name) => [name, state.counters.get(name)]);
      const text = JSON.stringify({ counters, spent: Array.from(state.spent).filter((once) => kept.includes(once)) });
      if (text !== this.stored) this.attempt(() => { this.store.write(text); this.stored = text; });
      this.spent = state.spent.size;
    }
    news.forEach(([kind, detail]) => this.emit(`ar-${kind}`, detail));
  }

  /**
   * @template T
   * @param {() => T} use
   */
  attempt(use) {
    try {
      return use();
    } catch (error) {
      console.warn(`The counters are not remembered: ${error}`);
      return undefined;
    }
  }
}
