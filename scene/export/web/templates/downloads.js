// Holds the site's files, each fetched once for each version of it, and counts the progress.
import { addressOf, Download } from "./download.js";
import { PageError } from "./page.js";

/** @import { FileData } from "./site.js" */

export class Downloads {
  /** @type {Record<string, FileData>} */
  files = {};
  /** @type {Map<string, { download: Download, url: Promise<string>, isDone: boolean }>} The downloads, by address. */
  jobs = new Map();

  /**
   * Takes the files of a new version of the site. Those of the old one stay until `prune`, since it still shows.
   * @param {Record<string, FileData>} files
   */
  list(files) {
    this.files = { ...this.files, ...files };
  }

  /**
   * Frees the downloads that this version of the site lacks.
   * @param {Record<string, FileData>} files
   */
  prune(files) {
    const wanted = new Set(Object.entries(files).map(([path, file]) => addressOf(path, file)));
    for (const address of this.jobs.keys()) if (!wanted.has(address)) this.forget(address);
  }

  /**
   * Drops a download, so that it is fetched anew if it is asked for again.
   * @param {string} address
   */
  forget(address) {
    const job = this.jobs.get(address);
    job?.download.cancel();
    job?.url.then(URL.revokeObjectURL, () => {});
    this.jobs.delete(address);
  }

  /** @param {string} path */
  address(path) {
    return addressOf(path, this.files[path]);
  }

  /** Whether a file has stopped arriving, and is being tried again. */
  get isStalled() {
    return [...this.jobs.values()].some(({ download }) => download.isStalled && !download.isPaused);
  }

  /**
   * Returns the share of these files' bytes that has arrived.
   * @param {string[]} paths
   */
  done(paths) {
    let [received, total] = [0, 0];
    for (const path of new Set(paths)) {
      const job = this.jobs.get(this.address(path));
      const size = job?.download.size ?? this.files[path].bytes;
      received += job?.isDone ? size : Math.min(job?.download.received ?? 0, size - 1);
      total += size;
    }
    return total ? received / total : 1;
  }

  /**
   * Pauses the downloads of these files, and lets every other go on.
   * @param {string[]} paths
   */
  pause(paths) {
    for (const { download } of this.jobs.values()) download.pause(paths.includes(download.path));
  }

  /**
   * Returns an address for a file that needs no network, and in which a video can seek on any host.
   * @param {string} path
   */
  url(path) {
    return this.job(path).url;
  }

  /** @param {string} path */
  async blob(path) {
    const { url, download } = this.job(path);
    await url;
    return download.blob;
  }

  /**
   * Returns a file's download, and starts it if need be.
   * @param {string} path
   */
  job(path) {
    const address = this.address(path);
    const known = this.jobs.get(address);
    if (known) return known;
    const download = new Download(path, this.files[path]);
    /** @type {Promise<string>} */
    const url = download.blob.then((blob) => {
      job.isDone = true;
      return URL.createObjectURL(blob);
    }, (error) => {
      if (this.jobs.get(address) === job) this.jobs.delete(address);
      throw new PageError("failed", `${path} did not load: ${error.message}`);
    });
    const job = { download, url, isDone: false };
    this.jobs.set(address, job);
    return job;
  }
}
