// Says when a book's file that has failed is tried again, and tells the visitor of it once.

// A page waits this many seconds at most for one of its files.
export const PATIENCE = 4;
const LONGEST_PAUSE = 60;

export class Retries {
  /** @param {() => void} onFailure */
  constructor(onFailure) {
    this.onFailure = onFailure;
    /** @type {Map<string, { count: number, dueAt: number, isTold: boolean }>} */
    this.failures = new Map();
  }

  /**
   * @param {string} key
   * @param {number} now
   * @param {boolean} isMissed Whether the visitor would notice.
   */
  fail(key, now, isMissed) {
    const { count, isTold } = this.failures.get(key) || { count: 0, isTold: false };
    this.failures.set(key, { count: count + 1, dueAt: now + Math.min(PATIENCE * Math.pow(2, count), LONGEST_PAUSE), isTold: isTold || isMissed });
    if (isMissed && !isTold) this.onFailure();
  }

  /** @param {string} key */
  forget(key) {
    this.failures.delete(key);
  }

  /** @param {string} key */
  hasFailed(key) {
    return this.failures.has(key);
  }

  /**
   * @param {string} key
   * @param {number} now
   */
  isDue(key, now) {
    const failure = this.failures.get(key);
    return !failure || now >= failure.dueAt;
  }
}
