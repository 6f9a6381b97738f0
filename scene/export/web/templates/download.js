// Fetches one file over a network that may stall, drop or answer with something else.
// index.html has this module too, so it keeps to what old browsers can parse.

/** @import { FileData, Site } from "./site.js" */

export const STALL_SECONDS = 8;
const TRIES = 3;
const SAMPLE_AT = 1024;
/** @type {Record<string, string>} */
const TYPES = { mp4: "video/mp4", js: "text/javascript", wasm: "application/wasm" };

/** @param {number} seconds */
export function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/**
 * Returns a file's address, which changes with its content, so that no cache serves an old one.
 * @param {string} path
 * @param {FileData} file
 */
export function addressOf(path, file, suffix = "") {
  return file.url || `${path}${suffix}?${file.digest}`;
}

/**
 * Returns whether a file has its listed hash. Without HTTPS a browser offers no hash, and the size stands in.
 * @param {Blob} blob
 * @param {FileData} file
 */
async function isIntact(blob, { bytes, integrity }) {
  if (!integrity) return !(await isStandIn(blob));
  if (blob.size !== bytes || !crypto.subtle) return blob.size === bytes;
  const hash = await crypto.subtle.digest("SHA-256", await new Response(blob).arrayBuffer());
  return integrity === `sha256-${btoa(String.fromCharCode(...new Uint8Array(hash)))}`;
}

/**
 * Returns whether a host has sent a web page or nothing in place of the file, as a Wi-Fi login does.
 * @param {Blob} blob
 */
async function isStandIn(blob) {
  return /^\s*(<|$)/.test(await new Response(blob.slice(0, 200)).text());
}

/**
 * Returns whether a file that differs from the listed one is whole, and so one that the site's owner has put in its place.
 * @param {Blob} blob
 * @param {string} path
 * @param {FileData} file
 */
async function isReplacement(blob, path, { bytes, sample }) {
  // Other bytes of the very same size are damage.
  if (blob.size === bytes || await isStandIn(blob)) return false;
  if (path === "app.js") return /^\/\/# sourceURL/m.test(await new Response(blob).text());
  // A shorter file that begins as the listed one does is an upload that was cut off.
  const found = new Uint8Array(await new Response(blob.slice(SAMPLE_AT, SAMPLE_AT + 8)).arrayBuffer());
  return path.startsWith("assets/") && (blob.size > bytes || !sample || btoa(String.fromCharCode(...found)) !== sample);
}

/** A host's answer that asking again would not change. */
class Refusal extends Error {}

export class Download {
  /**
   * @param {string} path
   * @param {FileData} file
   * @param {() => void} [onStall]
   */
  constructor(path, file, onStall = () => {}) {
    this.path = path;
    this.file = file;
    this.onStall = onStall;
    /** @type {BlobPart[]} */
    this.parts = [];
    this.received = 0;
    // Many hosts compress neither scripts nor a tracker's target, so those have `.gz` copies.
    this.size = (window.DecompressionStream && file.packed) || file.bytes;
    this.isPaused = false;
    this.isStalled = false;
    this.isCancelled = false;
    this.request = new AbortController();
    this.blob = this.run();
  }

  /**
   * Leaves the network to other files, or goes on.
   * @param {boolean} isPaused
   */
  pause(isPaused) {
    if (isPaused) this.request.abort();
    this.isPaused = isPaused;
  }

  cancel() {
    this.isCancelled = true;
    this.pause(true);
  }

  /** Returns the whole file, once it has been checked. */
  async run() {
    const { path, file } = this;
    const typed = (/** @type {Blob} */ blob) => new Blob([blob], { type: TYPES[path.slice(path.lastIndexOf(".") + 1)] });
    // The site's owner may have replaced a file of theirs since the export, so the host is asked whether it has changed.
    const cache = path.startsWith("lib/") ? "default" : "no-cache";
    const isPacked = this.size !== file.bytes;
    const first = await this.transfer(addressOf(path, file, isPacked ? ".gz" : ""), cache).catch((error) => {
      if (!isPacked || !(error instanceof Refusal)) throw error;
      return new Blob();
    });
    // Some hosts have the browser unpack the copy on the way.
    const unpacked = isPacked && first.size === file.packed
      ? await new Response(first.stream().pipeThrough(new DecompressionStream("gzip"))).blob().catch(() => first) : first;
    if (await isIntact(unpacked, file)) return typed(unpacked);
    this.size = file.bytes;
    const second = await this.transfer(addressOf(path, file), "reload");
    if (await isIntact(second, file) || await isReplacement(second, path, file)) return typed(second);
    throw new Error("the host sent another file");
  }

  /**
   * Returns all that an address holds. It gives up after several tries that get no further.
   * @param {string} address
   * @param {RequestCache} cache
   */
  async transfer(address, cache) {
    [this.parts, this.received] = [[], 0];
    for (let failures = 0, furthest = 0; ; await sleep(0.1 + failures / 3)) {
      if (this.isCancelled) throw new Error("it is no longer wanted");
      if (this.isPaused) continue;
      try {
        await this.attempt(address, cache);
        return new Blob(this.parts.splice(0));
      } catch (error) {
        if (this.isPaused) continue;
        failures = this.received > furthest ? 1 : failures + 1;
        furthest = Math.max(furthest, this.received);
        if (error instanceof Refusal || failures === TRIES) throw this.request.signal.aborted ? new Error("it stalled") : error;
        this.isStalled = true;
        this.onStall();
      }
    }
  }

  /**
   * Asks for the bytes that have not arrived, and stops waiting if none come for a while.
   * @param {string} address
   * @param {RequestCache} cache
   */
  async attempt(address, cache) {
    const request = this.request = new AbortController();
    const watch = () => setTimeout(() => request.abort(), 1000 * STALL_SECONDS);
    let timer = watch();
    try {
      // Another host may not allow the header.
      const headers = this.received && !this.file.url ? { Range: `bytes=${this.received}-` } : undefined;
      const response = await fetch(address, { cache, headers, signal: request.signal });
      const { status, body } = response;
      if (status === 416 || status === 200) [this.parts, this.received] = [[], 0];
      if (!response.ok || !body) throw new (status < 500 && ![408, 416, 429].includes(status) ? Refusal : Error)(`status ${status}`);
      const [reader, end] = [body.getReader(), this.received + Number(response.headers.get("Content-Length"))];
      for (let part = await reader.read(); !part.done; part = await reader.read()) {
        clearTimeout(timer);
        timer = watch();
        this.parts.push(part.value);
        this.received += part.value.length;
        this.isStalled = false;
      }
      // WebKit can end a body that was dropped as if it were whole. One that was packed on the way has another length.
      if (this.received < end && !response.headers.has("Content-Encoding") && !this.file.url) throw new Error("it was cut off");
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * Returns the newest scene.json. Its address is new each time, since it holds every other file's version.
 * @param {() => void} [onStall]
 * @returns {Promise<Site>}
 */
export async function fetchSite(onStall) {
  return new Response(await new Download("scene.json", { bytes: 0, digest: String(Date.now()) }, onStall).blob).json();
}
