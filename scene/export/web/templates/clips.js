// Keeps a silent video at the time that the director gives.

// A larger clip plays as it arrives, instead of holding up the scene until it is whole.
const LARGEST_DOWNLOAD = 6e6;
const LARGEST_DRIFT = 0.35;
const MILLISECONDS_BETWEEN_SEEKS = 2000;

class Clip {
  constructor(downloads, path, fail) {
    Object.assign(this, { downloads, path, fail, address: downloads.address(path), cue: 0, soughtAt: -Infinity });
    this.video = Object.assign(document.createElement("video"), { className: "clip", muted: true, preload: "auto" });
    // The last two are for WeChat's browser.
    for (const name of ["playsinline", "webkit-playsinline", "x5-playsinline"]) this.video.setAttribute(name, "");
    document.body.append(this.video);
  }

  async load(isWhole) {
    const { video, path, downloads } = this;
    if (video.src && !video.error) return;
    const isStreamed = !isWhole && downloads.files[path].bytes > LARGEST_DOWNLOAD;
    const source = isStreamed ? this.address : await downloads.url(path);
    video.onerror = () => {
      // Some browsers that apps embed play only from the network.
      if (video.src.startsWith("blob:")) video.src = this.address;
      else this.fail(new Trouble("failed", `${path} does not play: ${video.error.message}`));
    };
    if (!this.isClosed && (!video.src || video.error)) video.src = source;
  }

  async hold(time) {
    this.video.currentTime = time + 0.001;
    await new Promise((resolve) => { this.video.onseeked = resolve; });
  }

  // Until it has a frame, its first one stands in as a picture.
  get texture() {
    if (this.video.readyState >= this.video.HAVE_CURRENT_DATA) {
      this.frames ||= Object.assign(new THREE.VideoTexture(this.video), { flipY: false, needsUpdate: true });
    }
    return this.frames;
  }

  // Whether the clocks have to wait for it.
  isLate({ plays }) {
    const { video } = this;
    const isStarved = video.readyState < video.HAVE_FUTURE_DATA && !video.seeking && !video.ended && !video.src.startsWith("blob:");
    return plays && (!this.hasPlayed || this.isBlocked || isStarved);
  }

  follow(wanted, isWaiting) {
    const { video } = this;
    const { time, cue, plays, isOver, loops } = wanted;
    if (!video.src) return;
    video.loop = loops;
    const apart = Math.abs(video.currentTime - time);
    const hasDrifted = Math.min(apart, loops ? video.duration - apart : apart) > LARGEST_DRIFT;
    const maySeek = !video.seeking && performance.now() - this.soughtAt > MILLISECONDS_BETWEEN_SEEKS;
    if (cue !== this.cue || (hasDrifted && maySeek)) {
      Object.assign(this, { cue, soughtAt: performance.now() });
      video.currentTime = time;
    }
    const shouldPlay = plays && (!isWaiting || this.isLate(wanted));
    // The browser may have paused it, as for a phone call.
    if (shouldPlay && video.paused && !video.ended && !this.isBlocked) this.play();
    else if (!shouldPlay && !isOver && !video.paused && this.hasPlayed) video.pause();
  }

  play() {
    this.video.play().then(
      () => Object.assign(this, { hasPlayed: true, isBlocked: false }),
      ({ name }) => { this.isBlocked ||= name === "NotAllowedError"; },
    );
  }

  close() {
    this.isClosed = true;
    this.frames?.dispose();
    this.video.remove();
    this.video.removeAttribute("src");
    this.video.load();
  }
}
