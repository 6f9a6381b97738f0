// Keeps clips and sounds where the timeline says that they are.
// A video texture has no volume, so clips are silent, and their sound is a file like any other.

/** @import { Scene, VideoTexture } from "XrFrame" */
/** @import { Timeline } from "../../../templates/timeline.js" */

const xr = wx.getXrFrameSystem();

// A jump costs more than being out of step by fewer seconds than this.
const DRIFT = 0.2;

/** A video texture, which one or more objects show. */
export class Clip {
  /**
   * @param {Scene} scene
   * @param {Timeline} timeline
   * @param {number} index The index of an object that shows it.
   * @param {() => void} onError
   */
  constructor(scene, timeline, index, onError) {
    this.scene = scene;
    this.timeline = timeline;
    this.index = index;
    this.onError = onError;
    /** @type {string | number} The cue that it last jumped for. */
    this.cue = 0;
    this.plays = false;
    this.stoppedAt = 0;
  }

  /** @returns {VideoTexture} */
  get video() {
    return this.scene.assets.getAsset("video-texture", `clip${this.timeline.scene.objects[this.index].player}`);
  }

  // XR-Frame counts a clip as loaded once its placeholder is. Only the clip itself has a width.
  get isLoaded() {
    return Boolean(this.video && this.video.width);
  }

  get isStarting() {
    return this.plays && this.video.state === xr.EVideoState.WaitPlay;
  }

  follow() {
    const { video } = this;
    const { time, cue, plays, isOver } = this.timeline.clip(this.index);
    if (plays && (!this.plays || cue !== this.cue)) {
      const jumps = cue !== this.cue || Math.abs(time - this.stoppedAt) > DRIFT;
      const started = video.state === xr.EVideoState.Paused ? video.resume() : video.play();
      started.then(() => jumps && video.seek(this.timeline.clip(this.index).time)).catch(this.onError);
      this.cue = cue;
    } else if (!plays && this.plays && !isOver) {
      video.pause();
      this.stoppedAt = time;
    }
    this.plays = plays;
  }
}

/** One object's sound. */
export class Voice {
  /**
   * @param {Timeline} timeline
   * @param {number} index The index of its object.
   * @param {string} file
   * @param {() => void} onError
   */
  constructor(timeline, index, file, onError) {
    this.timeline = timeline;
    this.index = index;
    /** @type {string | number} The cue that it last jumped for. */
    this.cue = 0;
    this.gain = -1;
    this.plays = false;
    this.hasStarted = false;
    this.audio = wx.createInnerAudioContext();
    this.audio.onError(onError);
    this.audio.onPlay(() => this.catchUp());
    this.audio.loop = timeline.clip(index).loops;
    this.audio.src = file;
  }

  /** Seeks a sound that started late because its file was still arriving. It does so only once, since a seek may call it again. */
  catchUp() {
    const { time } = this.timeline.clip(this.index);
    if (!this.hasStarted && Math.abs(time - this.audio.currentTime) > DRIFT) this.audio.seek(time);
    this.hasStarted = true;
  }

  /** @param {boolean} isOn Whether the visitor has the sound on. */
  follow(isOn) {
    const { audio } = this;
    const { time, cue, audible, isOver, plays: runs } = this.timeline.clip(this.index);
    const plays = runs && audible && isOn;
    const gain = Math.round(100 * this.timeline.gain(this.index)) / 100;
    if (gain !== this.gain) audio.volume = this.gain = gain;
    if (plays && (!this.plays || cue !== this.cue)) {
      if (cue !== this.cue || Math.abs(time - audio.currentTime) > DRIFT) audio.seek(time < DRIFT ? 0 : time);
      audio.play();
      this.cue = cue;
    } else if (!plays && this.plays && !isOver) {
      audio.pause();
    }
    this.plays = plays;
  }
}
