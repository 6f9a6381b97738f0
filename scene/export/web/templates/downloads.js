// Fetches the site's files, each once for each version of it, and counts the progress.

const TYPES = { mp4: "video/mp4", js: "text/javascript" };

class Downloads {
  constructor() {
    this.jobs = new Map();
    this.scripts = new Map();
  }

  // `files` has each one's `bytes` and `digest`, and the size of any `.gz` copy beside it.
  list(files) {
    this.files = files;
    const wanted = new Set(Object.keys(files).map((path) => this.address(path)));
    for (const [address, job] of this.jobs) {
      if (wanted.has(address)) continue;
      URL.revokeObjectURL(job.url);
      this.jobs.delete(address);
    }
  }

  address(path, suffix = "") {
    const { digest } = this.files[path];
    return digest ? `${path}${suffix}?${digest}` : path;
  }

  // Many hosts compress neither scripts nor a tracker's target.
  isPacked(path) {
    return Boolean(this.files[path].packed && window.DecompressionStream);
  }

  done(paths) {
    const size = (path) => this.files[path][this.isPacked(path) ? "packed" : "bytes"];
    const total = (count) => paths.reduce((sum, path) => sum + count(path), 0);
    return total((path) => Math.min(this.jobs.get(this.address(path))?.received || 0, size(path))) / (total(size) || 1);
  }

  // An address for the file that needs no network, and in which a video can seek on any host.
  async url(path) {
    const job = this.job(path);
    await job.blob;
    return job.url;
  }

  async buffer(path) {
    return (await this.job(path).blob).arrayBuffer();
  }

  job(path) {
    const address = this.address(path);
    if (!this.jobs.has(address)) {
      const job = { received: 0 };
      job.blob = this.fetch(path, job).catch((error) => {
        this.jobs.delete(address);
        throw new Trouble("failed", `${path} did not load: ${error.message}`);
      });
      this.jobs.set(address, job);
    }
    return this.jobs.get(address);
  }

  async fetch(path, job) {
    const isPacked = this.isPacked(path);
    const response = await fetch(this.address(path, isPacked ? ".gz" : ""));
    if (!response.ok) throw new Error(`status ${response.status}`);
    const [reader, parts] = [response.body.getReader(), []];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      parts.push(part.value);
      job.received += part.value.length;
    }
    // Some hosts have the browser unpack it on the way.
    if (isPacked && parts[0]?.[0] === 0x1f) {
      parts.splice(0, Infinity, await new Response(new Blob(parts).stream().pipeThrough(new DecompressionStream("gzip"))).blob());
    }
    const blob = new Blob(parts, { type: TYPES[path.split(".").pop()] || "" });
    job.url = URL.createObjectURL(blob);
    return blob;
  }

  // In order, as one library needs another.
  async run(paths) {
    const urls = await Promise.all(paths.map((path) => this.url(path)));
    for (const [number, path] of paths.entries()) {
      const add = (onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src: urls[number], onload, onerror }));
      if (!this.scripts.has(path)) this.scripts.set(path, new Promise(add));
      await this.scripts.get(path);
    }
  }
}
