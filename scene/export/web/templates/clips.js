// Keeps a silent video at the time that the timeline gives.
import { PageError } from "./page.js";

/** @import { VideoTexture } from "three" */
/** @import { Timeline } from "../../templates/timeline.js" */
/** @import { Downloads } from "./downloads.js" */
/** @typedef {ReturnType<Timeline["clip"]>} ClipState */

// A larger clip plays as it arrives, instead of holding up the scene until it is whole.
const LARGEST_DOWNLOAD = 6e6;
// The seconds by which a clip or a sound may be out of step before it jumps.
export const LARGEST_DRIFT = 0.35;
const MILLISECONDS_BETWEEN_SEEKS = 2000;

export class Clip {
  video = Object.assign(document.createElement("video"), { className: "clip", muted: true, preload: "auto" });
  /** @type {VideoTexture | undefined} */
  frames;
  /** @type {ClipState["cue"]} The cue that it last jumped for. */
  cue = 0;
  soughtAt = -Infinity;
  hasPlayed = false;
  /** Whether the browser refuses to play it without a tap. */
  isBlocked = false;
  isClosed = false;
  downloads;
  path;
  address;
  fail;

  /**
   * @param {Downloads} downloads
   * @param {string} path
   * @param {(error: Error) => void} fail
   */
  constructor(downloads, path, fail) {
    this.downloads = downloads;
    this.path = path;
    this.address = downloads.address(path);
    this.fail = fail;
    // The last two are for WeChat's browser.
    for (const name of ["playsinline", "webkit-playsinline", "x5-playsinline"]) this.video.setAttribute(name, "");
    document.body.append(this.video);
  }

  /** @param {boolean} isWhole Whether even a large clip is downloaded before it plays. */
  async load(isWhole) {
    const { video, path, downloads } = this;
    if (video.src && !video.error) return;
    const isStreamed = !isWhole && downloads.files[path].bytes > LARGEST_DOWNLOAD;
    const source = isStreamed ? this.address : await downloads.url(path);
    video.onerror = () => {
      // Some browsers that apps embed play only from the network.
      if (video.src.startsWith("blob:")) video.src = this.address;
      else this.fail(new PageError("failed", `${path} does not play: ${video.error?.message}`));
    };
    if (!this.isClosed && (!video.src || video.error)) video.src = source;
  }

  /**
   * Shows the frame at a time, and waits until it is there.
   * @param {number} time
   */
  async hold(time) {
    this.video.currentTime = time + 0.001;
    await new Promise((resolve) => { this.video.onseeked = resolve; });
  }

  /** The video's texture, once it has a frame. Until then, a picture of its first frame stands in. */
  get texture() {
    if (this.video.readyState >= this.video.HAVE_CURRENT_DATA) {
      this.frames ||= Object.assign(new THREE.VideoTexture(this.video), { flipY: false, needsUpdate: true });
    }
    return this.frames;
  }

  /**
   * Returns whether the clocks have to wait for this clip.
   * @param {ClipState} wanted
   */
  isLate({ plays }) {
    const { video } = this;
    const isStarved = video.readyState < video.HAVE_FUTURE_DATA && !video.seeking && !video.ended && !video.src.startsWith("blob:");
    return plays && (!this.hasPlayed || this.isBlocked || isStarved);
  }

  /**
   * Plays, pauses or seeks the video to match the timeline.
   * @param {ClipState} wanted
   * @param {boolean} isWaiting Whether the clocks are waiting.
   */
  follow(wanted, isWaiting) {
    const { video } = this;
    const { time, cue, plays, isOver, loops } = wanted;
    if (!video.src) return;
    video.loop = loops;
    const apart = Math.abs(video.currentTime - time);
    const hasDrifted = Math.min(apart, loops ? video.duration - apart : apart) > LARGEST_DRIFT;
    const maySeek = !video.seeking && performance.now() - this.soughtAt > MILLISECONDS_BETWEEN_SEEKS;
    if (cue !== this.cue || (hasDrifted && maySeek)) {
      this.cue = cue;
      this.soughtAt = performance.now();
      video.currentTime = time;
    }
    const shouldPlay = plays && (!isWaiting || this.isLate(wanted));
    // The browser may have paused the video, as for a phone call.
    if (shouldPlay && video.paused && !video.ended && !this.isBlocked) this.play();
    else if (!shouldPlay && !isOver && !video.paused && this.hasPlayed) video.pause();
  }

  play() {
    this.video.play().then(
      () => { [this.hasPlayed, this.isBlocked] = [true, false]; },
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
