// Takes a book's prints in turn, since WeChat recognises them much less well when it looks for many at once.
// A tracker that is given a picture adds it to VisionKit, and one that is given none removes its last.
import { LINGER } from "../../../templates/residency.js";
import { trackerOf } from "./anchors.js";
import { PATIENCE } from "./retries.js";

/** @import { ARTracker, Scene } from "XrFrame" */
/** @import { Residency } from "../../../templates/residency.js" */
/** @import { Retries } from "./retries.js" */
/**
 * @typedef {object} Print
 * @property {string} name
 * @property {ARTracker} tracker
 * @property {string} address
 * @property {string} path Its picture's file on the phone, once that is there.
 * @property {number} askedAt When its download began, while that is under way.
 * @property {number} turnAt When its last turn began.
 * @property {boolean} isSought Whether VisionKit has it.
 */

const xr = wx.getXrFrameSystem();
// The twin is in assets.py.
const MOST_PRINTS = 6;
// Turns are so many times as long while a page shows, since each new picture costs VisionKit some work.
const SLOWER = 4;
const DOWNLOADS_AT_ONCE = 3;

export class Turns {
  /**
   * @param {Scene} scene
   * @param {Residency} residency
   * @param {string[]} markers The address of each print's picture.
   * @param {{ markerScale: number, turnSeconds: number }} settings
   * @param {Retries} retries
   */
  constructor(scene, residency, markers, settings, retries) {
    this.scene = scene;
    this.residency = residency;
    this.turnSeconds = settings.turnSeconds;
    this.retries = retries;
    /** @type {Map<string, Print>} */
    this.prints = new Map(residency.pages.map((name, number) => [name, {
      name,
      tracker: trackerOf(scene, number, settings.markerScale),
      address: markers[number],
      path: "",
      askedAt: NaN,
      turnAt: -Infinity,
      isSought: false,
    }]));
    this.isReading = false;
    this.seenAt = -Infinity;
    this.now = 0;
  }

  /** Returns the names of the prints that are in view. */
  seen() {
    return new Set(Array.from(this.prints.values()).filter(({ isSought, tracker }) => isSought && tracker.arActive).map(({ name }) => name));
  }

  /**
   * Begins one print's turn, if it is time. Those in view and the likely next are always looked for.
   * @param {Set<string>} seen
   * @param {number} now
   */
  step(seen, now) {
    const { focus, held, nearest } = this.residency;
    const prints = nearest.map((name) => /** @type {Print} */ (this.prints.get(name)));
    this.now = now;
    this.download(prints);
    if (!this.scene.ar.ready) return;
    // When the last page goes, the round starts again from those nearest to it.
    if (this.isReading && !seen.size) prints.filter(({ isSought }) => !isSought).forEach((print) => { print.turnAt = -Infinity; });
    this.isReading = seen.size > 0;
    if (this.isReading) this.seenAt = now;
    const likely = held.slice(0, Math.min(focus.length + (now - this.seenAt < LINGER ? 2 : 1), MOST_PRINTS - 1));
    const lastTurn = (/** @type {Print} */ print) => (likely.includes(print.name) ? -2 : Math.max(print.turnAt, -1));
    const earliest = (/** @type {Print[]} */ some) => some.reduce((best, each) => (lastTurn(each) < lastTurn(best) ? each : best), some[0]);
    const next = earliest(prints.filter(({ path, isSought }) => path && !isSought));
    const sought = prints.filter(({ isSought }) => isSought);
    if (!next) return;
    if (sought.length === MOST_PRINTS) {
      const last = earliest(sought.filter(({ name }) => !likely.includes(name) && !seen.has(name)));
      if (!last || (!likely.includes(next.name) && now - last.turnAt < this.turnSeconds * (seen.size ? SLOWER : 1))) return;
      last.tracker.setData({ src: "" });
      last.isSought = false;
    }
    next.tracker.setData({ src: next.path });
    Object.assign(next, { turnAt: now, isSought: true });
    if (next.tracker.state === xr.EARTrackerState.Error) this.fail(next);
    else this.retries.forget(next.address);
  }

  /**
   * Fetches the pictures, each once. XR-Frame would fetch one anew for each of its turns.
   * @param {Print[]} prints The nearest first.
   */
  download(prints) {
    const { now } = this;
    const free = DOWNLOADS_AT_ONCE - prints.filter(({ askedAt }) => now - askedAt < PATIENCE).length;
    const missing = prints.filter(({ path, askedAt, address }) => !path && Number.isNaN(askedAt) && this.retries.isDue(address, now));
    for (const print of missing.slice(0, Math.max(free, 0))) {
      const arrive = (/** @type {string} */ path) => Object.assign(print, { path, askedAt: NaN });
      const fail = () => this.fail(print);
      print.askedAt = now;
      if (print.address.startsWith("/")) arrive(print.address);
      else wx.downloadFile({ url: print.address, success: (reply) => (reply.statusCode === 200 ? arrive(reply.tempFilePath) : fail()), fail });
    }
  }

  /** @param {Print} print */
  fail(print) {
    Object.assign(print, { path: "", askedAt: NaN, isSought: false });
    this.retries.fail(print.address, this.now, true);
  }
}
