// Fetches the site's files, each once for each version of it, and counts the progress.
import { PageError } from "./page.js";

/** @import { FileData } from "./site.js" */
/** @typedef {{ received: number, url: string, blob: Promise<Blob> }} Download `url` is "" until the blob has arrived. */

/** @type {Record<string, string>} */
const TYPES = { mp4: "video/mp4", js: "text/javascript" };

export class Downloads {
  /** @type {Record<string, FileData>} */
  files = {};
  /** @type {Map<string, Download>} The downloads, by address. */
  jobs = new Map();
  /** @type {Map<string, Promise<unknown>>} The libraries that have been added to the page, by path. */
  scripts = new Map();

  /**
   * Takes the files of a new version of the site, and frees the downloads that it lacks.
   * @param {Record<string, FileData>} files
   */
  list(files) {
    this.files = files;
    const wanted = new Set(Object.keys(files).map((path) => this.address(path)));
    for (const [address, job] of this.jobs) {
      if (wanted.has(address)) continue;
      URL.revokeObjectURL(job.url);
      this.jobs.delete(address);
    }
  }

  /**
   * Returns a file's address, which changes with its content, so that no cache serves an old one.
   * @param {string} path
   */
  address(path, suffix = "") {
    const { digest } = this.files[path];
    return digest ? `${path}${suffix}?${digest}` : path;
  }

  /**
   * Returns whether a file is fetched as its `.gz` copy. Many hosts compress neither scripts nor a tracker's target.
   * @param {string} path
   */
  isPacked(path) {
    return Boolean(this.files[path].packed && window.DecompressionStream);
  }

  /**
   * Returns the share of these files' bytes that has arrived.
   * @param {string[]} paths
   */
  done(paths) {
    let [received, total] = [0, 0];
    for (const path of paths) {
      const size = (this.isPacked(path) && this.files[path].packed) || this.files[path].bytes;
      received += Math.min(this.jobs.get(this.address(path))?.received || 0, size);
      total += size;
    }
    return received / (total || 1);
  }

  /**
   * Returns an address for a file that needs no network, and in which a video can seek on any host.
   * @param {string} path
   */
  async url(path) {
    const job = this.job(path);
    await job.blob;
    return job.url;
  }

  /** @param {string} path */
  async buffer(path) {
    return (await this.job(path).blob).arrayBuffer();
  }

  /**
   * Returns a file's download, and starts it if need be.
   * @param {string} path
   */
  job(path) {
    const address = this.address(path);
    const known = this.jobs.get(address);
    if (known) return known;
    const progress = { received: 0, url: "" };
    const blob = this.fetch(path, progress).catch((error) => {
      this.jobs.delete(address);
      throw new PageError("failed", `${path} did not load: ${error.message}`);
    });
    const job = Object.assign(progress, { blob });
    this.jobs.set(address, job);
    return job;
  }

  /**
   * @param {string} path
   * @param {{ received: number, url: string }} job
   */
  async fetch(path, job) {
    const isPacked = this.isPacked(path);
    const response = await fetch(this.address(path, isPacked ? ".gz" : ""));
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    const reader = response.body.getReader();
    const parts = [];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      parts.push(part.value);
      job.received += part.value.length;
    }
    // Some hosts have the browser unpack the file on the way.
    const isStillPacked = isPacked && parts[0]?.[0] === 0x1f;
    const whole = isStillPacked ? [await new Response(new Blob(parts).stream().pipeThrough(new DecompressionStream("gzip"))).blob()] : parts;
    const blob = new Blob(whole, { type: TYPES[path.slice(path.lastIndexOf(".") + 1)] || "" });
    job.url = URL.createObjectURL(blob);
    return blob;
  }

  /**
   * Runs libraries in order, since one needs another.
   * @param {string[]} paths
   */
  async run(paths) {
    const urls = await Promise.all(paths.map((path) => this.url(path)));
    for (const [number, path] of paths.entries()) {
      const script = Object.assign(document.createElement("script"), { src: urls[number] });
      if (!this.scripts.has(path)) this.scripts.set(path, new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror }))));
      await this.scripts.get(path);
    }
  }
}
