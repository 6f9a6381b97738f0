// Decides which objects' files load next, and frees those that are no longer needed.
// What is in view comes first, and has the network to itself.

/** @import { Downloads } from "./downloads.js" */
/**
 * One thing to load: a shape with its pictures, a clip, a sound, or the target of a print.
 * @typedef {object} Part
 * @property {number[]} users The indices of its objects, which a target lacks.
 * @property {string[]} paths
 * @property {boolean} [isShape]
 * @property {string} [print] The name of a target's anchor.
 * @property {() => Promise<unknown>} load
 * @property {() => boolean} isLoaded This turns false again if the part breaks later.
 * @property {(kept: Set<string>) => void} [release] Undoes `load`. It is told which files other parts still need.
 */
/**
 * `isTaken` says that it has begun since it was last freed, and so may hold files.
 * @typedef {Part & { need: number, tries: number, isTaken: boolean, isRunning: boolean, dueAt: number, error?: Error }} Task
 */

// How much a part is needed: at once; for scanning, or by something in view that has yet to play; or by a shape, or else a clip
// or a sound, that is out of view. A fraction orders parts of one kind, and Infinity frees a part.
export const NOW = 0, SOON = 1, LATER = 2, LAST = 3;
const LONGEST_WAIT = 60;
// One more small file loads at a time for each so many that queue, since each costs a round trip.
const QUEUE_LENGTH = 4, MOST_AT_ONCE = 4;

export class Loader {
  /** @type {Task[]} */
  tasks;
  /** @type {Task[]} Those that are needed at once, and have neither loaded nor failed. */
  awaited = [];
  /** @type {Task[]} Those that have failed, and are in view. */
  failed = [];
  /** @type {string[]} The files that the visitor has been waiting for. */
  counted = [];
  /** @type {string[]} The files of the next version of the scene, which stay while it loads. */
  incoming = [];
  downloads;

  /**
   * @param {Downloads} downloads
   * @param {Part[]} parts In the order in which those of equal need load.
   */
  constructor(downloads, parts) {
    this.downloads = downloads;
    this.tasks = parts.map((part) => ({ ...part, need: Infinity, tries: 0, isTaken: false, isRunning: false, dueAt: 0 }));
  }

  /**
   * Starts, pauses and frees tasks.
   * @param {(part: Part) => number} needOf
   */
  step(needOf) {
    for (const task of this.tasks) task.need = needOf(task);
    this.free();
    const open = this.tasks.filter((task) => task.need < Infinity && !task.isLoaded());
    const hasFailed = (/** @type {Task} */ task) => task.tries > Number(task.isRunning);
    // What has failed is tried again only while it is in view, and then never holds up the rest.
    this.failed = open.filter((task) => hasFailed(task) && task.need < LATER);
    const fresh = open.filter((task) => !hasFailed(task))
      .sort((a, b) => Math.floor(a.need) - Math.floor(b.need) || Number(b.isRunning) - Number(a.isRunning) || a.need - b.need);
    const queue = fresh.filter(({ need }) => Math.floor(need) === Math.floor(fresh[0].need));
    this.awaited = queue.filter(({ need }) => need === NOW);
    this.counted = this.awaited.length ? [...new Set([...this.counted, ...this.awaited.flatMap(({ paths }) => paths)])] : [];
    const atOnce = queue[0]?.need < LAST ? Math.min(Math.ceil(queue.length / QUEUE_LENGTH), MOST_AT_ONCE) : 1;
    const active = [...queue.slice(0, this.awaited.length || atOnce), ...this.failed];
    const paths = [...active.flatMap((task) => task.paths), ...this.incoming];
    this.downloads.pause(open.filter((task) => task.isRunning).flatMap((task) => task.paths).filter((path) => !paths.includes(path)));
    for (const task of active) if (!task.isRunning && performance.now() >= task.dueAt) this.run(task);
  }

  /** Frees the parts that are not needed, and the files that only they have. */
  free() {
    const { downloads, tasks } = this;
    const unneeded = tasks.filter((task) => task.need === Infinity && (task.isTaken || task.isLoaded()));
    if (!unneeded.length) return;
    const kept = new Set([...tasks.filter(({ need }) => need < Infinity).flatMap(({ paths }) => paths), ...this.incoming]);
    for (const task of unneeded) {
      const addresses = task.paths.filter((path) => !kept.has(path)).map((path) => downloads.address(path));
      // A task that is running is cut short, and is freed once it has ended.
      addresses.filter((address) => !(task.isRunning && downloads.jobs.get(address)?.isDone)).forEach((address) => downloads.forget(address));
      task.tries = task.dueAt = 0;
      task.isTaken = task.isRunning;
      if (!task.isRunning) task.release?.(kept);
    }
  }

  /** @param {Task} task */
  async run(task) {
    task.isRunning = task.isTaken = true;
    task.tries += 1;
    await task.load().catch((error) => {
      task.error = error;
      if (task.tries) console.error(error.message);
    });
    task.isRunning = false;
    task.dueAt = task.tries && performance.now() + 1000 * Math.min(2 ** (task.tries + 1), LONGEST_WAIT);
  }

  /** Has what failed tried again at the next step. */
  retry() {
    this.tasks.forEach((task) => { task.dueAt = 0; });
  }
}
