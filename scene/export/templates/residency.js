// Decides what a phone holds in memory: what is in view, what has just been, and what is likely next.
// WeChat's compiler may not take class fields.
import { TIME_EPSILON } from "./state.js";

/** @import { Timeline } from "./timeline.js" */

// An object's rank says how soon it is needed. The fraction orders those that wait, and Infinity holds nothing.
export const DUE = 0, WAITING = 1, AWAY = 2;
// A page that is lost keeps its place for so many seconds, since tracking flickers.
export const LINGER = 2;
const MOST_LINGERING = 3;
// So many more pages are held beside one page, and beside several.
const NEIGHBOURS = 2, MOST_NEIGHBOURS = 4;
// With the camera's own, a book has four videos open. One print keeps more ready for its triggers.
const BOOK_VIDEOS = 3, SCENE_VIDEOS = 8;
// These are the seconds that are expected until a tap, and until a trigger that cannot fire as things stand.
const LIKELY = 2, UNLIKELY = 60;
const WAKING = ["show", "switch", "play", "toggle", "restart"];

export class Residency {
  /**
   * @param {Timeline} timeline
   * @param {string[]} pages The anchors that are prints, in the scene's order.
   */
  constructor(timeline, pages) {
    const { plan, objects } = timeline.scene;
    this.timeline = timeline;
    this.pages = pages;
    this.mostVideos = pages.length > 1 ? BOOK_VIDEOS : SCENE_VIDEOS;
    /** @type {number[][]} By clock, the rules that can show or play its objects. */
    this.wakers = plan.clocks.map(() => []);
    plan.rules.forEach(({ actions }, number) => actions.filter(({ name }) => WAKING.includes(name))
      .forEach(({ target }) => target.clocks.forEach((clock) => this.wakers[clock].push(number))));
    /** By object, the pages that it comes and goes with: its own, or else those whose triggers alone can wake it. */
    this.homes = objects.map(({ anchor = "", clock }) => {
      const homes = pages.includes(anchor) ? [anchor] : this.wakers[clock].map((number) => plan.clocks[plan.rules[number].clock].anchor || "");
      return homes.every((name) => pages.includes(name)) ? homes : [];
    });
    /** The pages that were last in view. */
    this.focus = pages.slice(0, 1);
    /** All pages, the nearest to those first. A reader more often turns forward. */
    this.nearest = pages;
    /** The pages that are held, the likeliest first. */
    this.held = this.focus;
    /** @type {Map<string, number>} When each page was last in view. */
    this.seenAt = new Map();
    /** @type {Map<number, number>} When each player last showed. */
    this.shownAt = new Map();
    this.ranks = objects.map(() => Infinity);
    /** @type {Set<number>} The players that have a decoder. */
    this.videos = new Set();
  }

  /**
   * Ranks the objects, and shares out the decoders.
   * @param {Set<string>} inView The anchors that can be seen, whether or not their objects have loaded.
   * @param {number} now In seconds, which pass while the scene's clocks wait too.
   */
  update(inView, now) {
    const { tracked, objects } = this.timeline.scene;
    const held = this.held = this.heldPages(inView, now);
    const rankOf = (/** @type {string | undefined} */ anchor) => {
      if (!tracked || !anchor || inView.has(anchor)) return DUE;
      if (held.includes(anchor)) return AWAY + held.indexOf(anchor);
      return this.pages.includes(anchor) ? Infinity : AWAY;
    };
    this.ranks = objects.map(({ anchor, clock }, index) => {
      const [own, homes] = [rankOf(anchor), this.homes[index]];
      const wait = own === Infinity ? 0 : this.untilDue(index);
      if (!wait) return own;
      const seconds = Math.min(wait, UNLIKELY, ...this.wakers[clock].map((number) => this.untilFired(number)));
      return Math.max(WAITING, own, homes.length ? Math.min(...homes.map(rankOf)) : 0) + (1 + seconds) / (2 + UNLIKELY);
    });
    this.chooseVideos(now);
  }

  /** @param {string[]} focus */
  turnTo(focus) {
    const { pages } = this;
    const places = focus.map((name) => pages.indexOf(name)).filter((place) => place >= 0);
    if (!places.length || focus.join() === this.focus.join()) return;
    const distances = new Map(pages.map((name, at) => [name, Math.min(...places.map((place) => Math.abs(at - place - 0.25)))]));
    this.focus = places.map((place) => pages[place]);
    this.nearest = pages.slice().sort((a, b) => Number(distances.get(a)) - Number(distances.get(b)));
  }

  /**
   * Returns the pages that were last in view, those that were just lost, and their neighbours.
   * @param {Set<string>} inView
   * @param {number} now
   */
  heldPages(inView, now) {
    const { pages, seenAt } = this;
    const seen = pages.filter((name) => inView.has(name));
    seen.forEach((name) => seenAt.set(name, now));
    this.turnTo(seen);
    const { focus, nearest } = this;
    const lost = Array.from(seenAt).filter(([name, time]) => now - time < LINGER && !focus.includes(name))
      .sort((a, b) => b[1] - a[1]).slice(0, MOST_LINGERING).map(([name]) => name);
    const neighbours = nearest.filter((name) => !focus.includes(name)).slice(0, focus.length > 1 ? MOST_NEIGHBOURS : NEIGHBOURS);
    return Array.from(new Set([...focus, ...lost, ...neighbours]));
  }

  /**
   * Returns the seconds until an object shows or sounds, were its anchor in view, or Infinity if that takes a trigger.
   * @param {number} index
   */
  untilDue(index) {
    const { timeline } = this;
    const { scene: { plan, objects }, machine: { state } } = timeline;
    const { clock, clip, sound } = objects[index];
    const isSound = Boolean(sound && sound.isAlone);
    const wait = Math.max(-timeline.age(index) - TIME_EPSILON, 0);
    const isHidden = plan.clocks[clock].controls.some((name) => state.hidden.has(name));
    const isOver = !timeline.left(index) || (clip && (isSound || !clip.hold) && timeline.clip(index).isOver);
    return isHidden || isOver || (state.paused.has(clock) && (isSound || wait)) ? Infinity : wait;
  }

  /**
   * Returns the seconds in which a rule is expected to act.
   * @param {number} number
   */
  untilFired(number) {
    const { machine, time } = this.timeline;
    const { state, plan } = machine;
    const rule = plan.rules[number];
    const delayed = state.delayed.find(([, each]) => each === rule);
    if (delayed) return Math.max(delayed[0] - time, 0);
    if (state.met.has(number) || (rule.once && state.spent.has(rule.once)) || !state.holds(rule.guard)) return Infinity;
    if (plan.polled.includes(number)) return Math.max(state.time + machine.wait(number) - time, 0) + rule.delay;
    return state.showing[rule.clock] ? LIKELY + rule.delay : Infinity;
  }

  /**
   * Gives a decoder to every clip that shows, and those that are left to the likeliest.
   * @param {number} now
   */
  chooseVideos(now) {
    const { ranks, shownAt, videos } = this;
    /** @type {[number, number][]} */
    const players = [];
    this.timeline.scene.objects.forEach(({ player }, index) => player !== undefined && ranks[index] < Infinity && players.push([ranks[index], player]));
    const due = players.filter(([rank]) => rank === DUE).map(([, player]) => player);
    due.forEach((player) => shownAt.set(player, now));
    // The clips of a page that was just lost may stay beyond the limit, but only while none has to open.
    const lingering = players.filter(([rank, player]) => rank >= AWAY && videos.has(player) && now - Number(shownAt.get(player)) < LINGER);
    this.videos = new Set([...due, ...(due.every((player) => videos.has(player)) ? lingering : []).map(([, player]) => player)]);
    for (const [, player] of players.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
      if (this.videos.size < this.mostVideos) this.videos.add(player);
    }
  }
}
