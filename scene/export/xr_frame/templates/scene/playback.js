// Keeps clips where the timeline says that they are.
// A video texture has no volume, so clips are silent, and their sound is a file like any other.

/** @import { Scene, VideoTexture } from "XrFrame" */
/** @import { Timeline } from "../../../templates/timeline.js" */

const xr = wx.getXrFrameSystem();

// A jump costs more than being out of step by fewer seconds than this.
export const DRIFT = 0.2;
// A texture has the new frame this many ticks after a seek.
const TICKS_FOR_A_FRAME = 3;

/** A video texture, which one or more objects show. */
export class Clip {
  /**
   * @param {Scene} scene
   * @param {Timeline} timeline
   * @param {number} index The index of an object that shows it.
   * @param {() => void} onError
   * @param {string} name Its asset's.
   */
  constructor(scene, timeline, index, onError, name = `clip${timeline.scene.objects[index].player}`) {
    this.scene = scene;
    this.timeline = timeline;
    this.index = index;
    this.onError = onError;
    /** @type {string | number} The cue that it last jumped for. */
    this.cue = 0;
    this.plays = false;
    this.stoppedAt = 0;
    this.name = name;
    /** The ticks until it has the right frame, if it has opened part of the way through. */
    this.blankFor = timeline.age(index) > DRIFT ? Infinity : 0;
  }

  /** @returns {VideoTexture} */
  get video() {
    return this.scene.assets.getAsset("video-texture", this.name);
  }

  // XR-Frame counts a clip as loaded once its placeholder is. Only the clip itself has a width.
  get isLoaded() {
    return Boolean(this.video && this.video.width);
  }

  get isStarting() {
    return this.plays && this.video.state === xr.EVideoState.WaitPlay;
  }

  get isBlank() {
    return this.blankFor > 0;
  }

  follow() {
    const { video } = this;
    const { time, cue, plays: runs, isOver } = this.timeline.clip(this.index);
    // A texture gets frames only while it plays, so a clip that opens paused or over plays for a moment.
    const plays = runs || this.isBlank;
    this.blankFor = Math.max(this.blankFor - 1, 0);
    if (plays && (!this.plays || cue !== this.cue)) {
      const jumps = cue !== this.cue || Math.abs(time - this.stoppedAt) > DRIFT;
      const started = video.state === xr.EVideoState.Paused ? video.resume() : video.play();
      const isOpen = () => video.state !== xr.EVideoState.Released;
      started.then(() => jumps && isOpen() && video.seek(Math.max(this.timeline.clip(this.index).time - (isOver ? DRIFT / 2 : 0), 0)))
        .catch(() => isOpen() && this.onError())
        .then(() => { this.blankFor = Math.min(this.blankFor, TICKS_FOR_A_FRAME); });
      this.cue = cue;
    } else if (!plays && this.plays && !isOver) {
      video.pause();
      this.stoppedAt = time;
    }
    this.plays = plays;
  }
}
