// Keeps a silent video at the time that the timeline gives.
import { STALL_SECONDS } from "./download.js";
import { THREE } from "./libraries.js";

/** @import { VideoTexture } from "three" */
/** @import { Timeline } from "../../templates/timeline.js" */
/** @import { Downloads } from "./downloads.js" */
/** @import { VideoPool } from "./video-pool.js" */
/** @typedef {ReturnType<Timeline["clip"]>} ClipState */

// A larger clip plays as it arrives, instead of holding up the scene until it is whole.
const LARGEST_DOWNLOAD = 6e6;
// The seconds by which a clip or a sound may be out of step before it jumps.
export const LARGEST_DRIFT = 0.35;
const MILLISECONDS_BETWEEN_SEEKS = 2000;
// A seek aims this far into a frame, since one to its very edge may show the frame before, or none at the end.
const INSIDE_A_FRAME = 0.001;
// A clip that opens further in than this many seconds seeks before it shows.
const FIRST_FRAME = 0.03;
// A clip that has no frame so long after a seek is played to get one.
const MILLISECONDS_FOR_A_FRAME = 500;

/**
 * Returns whether a host sends parts of a file. An iPhone streams from no other.
 * @param {string} address
 */
async function hasRanges(address) {
  const request = new AbortController();
  setTimeout(() => request.abort(), 1000 * STALL_SECONDS);
  const response = await fetch(address, { headers: { Range: "bytes=0-1" }, cache: "no-cache", signal: request.signal }).catch(() => null);
  request.abort();
  return response?.status === 206;
}

export class Clip {
  /** @type {HTMLVideoElement | null} Its element, while it has a decoder. */
  video = null;
  /** @type {VideoTexture | undefined} The video's texture, once it has the right frame. */
  texture;
  /** The address that it plays from, once it has loaded. */
  source = "";
  /** @type {ClipState["cue"]} The cue that it last jumped for. */
  cue = 0;
  soughtAt = -Infinity;
  /** When a streamed clip last had enough, or got more. */
  fedAt = 0;
  /** When it last had enough. */
  fullAt = Infinity;
  hasPlayed = false;
  /** Whether the browser refuses to play it without a tap. */
  isBlocked = false;
  /** Whether it has failed since it last had a frame. */
  hasFailed = false;
  downloads;
  pool;
  path;
  address;

  /**
   * @param {Downloads} downloads
   * @param {VideoPool} pool
   * @param {string} path
   */
  constructor(downloads, pool, path) {
    this.downloads = downloads;
    this.pool = pool;
    this.path = path;
    this.address = downloads.address(path);
  }

  get isLoaded() {
    return Boolean(this.source);
  }

  get isStreamed() {
    return !this.source.startsWith("blob:");
  }

  /** @param {boolean} isWhole Whether even a large clip is downloaded before it plays. */
  async load(isWhole) {
    const { path, downloads } = this;
    const streams = !isWhole && downloads.files[path].bytes > LARGEST_DOWNLOAD && await hasRanges(this.address);
    const source = streams ? this.address : await downloads.url(path).catch((error) => {
      this.hasFailed = true;
      throw error;
    });
    this.source ||= source;
  }

  /** Lets go of its decoder and its file. */
  release() {
    this.close();
    [this.source, this.hasFailed] = ["", false];
  }

  /** Takes a decoder, or starts its own anew. */
  open(source = this.source) {
    const video = (this.video ||= this.pool.take());
    video.onprogress = () => { this.fedAt = performance.now(); };
    video.onseeked = () => { if (this.texture) this.texture.needsUpdate = true; };
    video.onerror = () => {
      // Some browsers that apps embed play only from the network.
      if (!this.isStreamed) return this.open(this.address);
      console.error(`${this.path} does not play: ${video.error?.message}`);
      this.release();
      this.hasFailed = true;
      return this.downloads.forget(this.address);
    };
    video.src = this.source = source;
    this.hasPlayed = false;
    this.fedAt = performance.now();
    this.fullAt = Math.min(this.fullAt, this.fedAt);
    this.soughtAt = -Infinity;
  }

  /** Gives its decoder back. The texture goes too, since the element will show another clip. */
  close() {
    this.texture?.dispose();
    if (this.video) this.pool.give(this.video);
    [this.video, this.texture, this.isBlocked, this.fullAt] = [null, undefined, false, Infinity];
  }

  /**
   * Returns whether it has nothing to show yet. Its first frame stands in only at its start, or if it has failed.
   * @param {number} age The seconds since its object's start.
   */
  isBlank(age) {
    return !this.texture && !this.hasFailed && age > LARGEST_DRIFT;
  }

  /**
   * Seeks the video if it must, and takes its texture once that has the right frame.
   * @param {HTMLVideoElement} video
   * @param {number} time
   * @param {boolean} mustSeek
   */
  goTo(video, time, mustSeek) {
    if (video.readyState < video.HAVE_METADATA) return;
    if (mustSeek || (this.soughtAt === -Infinity && !this.texture && time > FIRST_FRAME)) {
      this.soughtAt = performance.now();
      video.currentTime = Math.min(time + INSIDE_A_FRAME, (video.duration || Infinity) - INSIDE_A_FRAME);
    } else if (!this.texture && hasFrame(video)) {
      this.texture = Object.assign(new THREE.VideoTexture(video), { flipY: false, needsUpdate: true });
      this.hasFailed = false;
    }
  }

  /**
   * Goes to the frame at a time and stays there. Returns whether that is done.
   * @param {number} time
   */
  hold(time) {
    const { video } = this;
    if (!video) return true;
    this.goTo(video, time, this.cue !== `held ${time}` || this.soughtAt === -Infinity);
    if (video.readyState >= video.HAVE_METADATA) this.cue = `held ${time}`;
    return Boolean(this.texture) && hasFrame(video);
  }

  /** Whether a streamed clip has run out of frames. */
  get isStarved() {
    const { video } = this;
    return video !== null && this.isStreamed && video.readyState < video.HAVE_FUTURE_DATA && !video.ended;
  }

  /** The seconds for which a streamed clip that is due has been waiting for frames. */
  get starvedFor() {
    return this.isStarved ? Math.max(performance.now() - this.fullAt, 0) / 1000 : 0;
  }

  /** Whether the clocks have to wait for this clip, if it is due. */
  get isLate() {
    return this.video !== null && (!this.hasPlayed || !this.texture || this.isBlocked || (this.isStarved && !this.video.seeking));
  }

  /**
   * Plays, pauses or seeks the video to match the timeline.
   * @param {ClipState} wanted
   * @param {boolean} isWaiting Whether the clocks are waiting.
   */
  follow({ time, cue, plays, isOver, loops }, isWaiting) {
    const { video } = this;
    const now = performance.now();
    if (!video) return;
    if (!plays || this.isBlocked || !this.isStarved) this.fedAt = this.fullAt = now;
    // A browser waits for minutes on a connection that has died.
    else if (now - this.fedAt > 1000 * STALL_SECONDS) this.open(this.address);
    video.loop = loops;
    const apart = Math.abs(video.currentTime - time);
    const hasDrifted = Math.min(apart, loops ? video.duration - apart : apart) > LARGEST_DRIFT;
    const maySeek = !video.seeking && now - this.soughtAt > MILLISECONDS_BETWEEN_SEEKS;
    this.goTo(video, time, cue !== this.cue || (hasDrifted && maySeek));
    if (video.readyState >= video.HAVE_METADATA) this.cue = cue;
    // An iPhone decodes no frame of a clip that has never played, so one that opens at its end, or paused, plays for a moment.
    const lacksFrame = !this.texture && this.soughtAt > 0 && now - this.soughtAt > MILLISECONDS_FOR_A_FRAME;
    const shouldPlay = plays ? !isWaiting || this.isLate : (isOver || lacksFrame) && !this.hasPlayed;
    // The browser may have paused the video, as for a phone call.
    if (shouldPlay && video.paused && !video.ended && !this.isBlocked) this.play();
    else if (!shouldPlay && !isOver && !video.paused && this.hasPlayed) video.pause();
  }

  play() {
    this.video?.play().then(
      () => { [this.hasPlayed, this.isBlocked] = [true, false]; },
      ({ name }) => { this.isBlocked ||= name === "NotAllowedError" && this.video !== null; },
    );
  }
}

/** @param {HTMLVideoElement} video */
function hasFrame(video) {
  return !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA;
}
