// Keeps clips and sounds where the director says that they are.
// A video texture has no volume, so clips are silent, and their sound is a file like any other.
const xr = wx.getXrFrameSystem();

// Seconds. A jump costs more than being out by less than this.
const DRIFT = 0.2;

class Clip {
  /**
   * @param {import("XrFrame").Scene} scene
   * @param {number} index of an object that shows it
   */
  constructor(scene, director, index, onError) {
    this.scene = scene;
    this.director = director;
    this.index = index;
    this.onError = onError;
    this.cue = 0;
    this.plays = false;
    this.stoppedAt = 0;
  }

  /** @returns {import("XrFrame").VideoTexture} */
  get video() {
    return this.scene.assets.getAsset("video-texture", `clip${this.director.scene.objects[this.index].player}`);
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
    const { time, cue, plays, isOver } = this.director.clip(this.index);
    if (plays && (!this.plays || cue !== this.cue)) {
      const jumps = cue !== this.cue || Math.abs(time - this.stoppedAt) > DRIFT;
      const started = video.state === xr.EVideoState.Paused ? video.resume() : video.play();
      started.then(() => jumps && video.seek(this.director.clip(this.index).time)).catch(this.onError);
      this.cue = cue;
    } else if (!plays && this.plays && !isOver) {
      video.pause();
      this.stoppedAt = time;
    }
    this.plays = plays;
  }
}

class Voice {
  /** @param {number} index of its object */
  constructor(director, index, onError) {
    this.director = director;
    this.index = index;
    this.cue = 0;
    this.gain = -1;
    this.plays = false;
    this.hasStarted = false;
    this.audio = wx.createInnerAudioContext();
    this.audio.onError(onError);
    this.audio.onPlay(() => this.catchUp());
    this.audio.loop = director.clip(index).loops;
    this.audio.src = director.scene.objects[index].sound.file;
  }

  // A file that was still arriving starts late. Once is enough, and a seek may bring us here again.
  catchUp() {
    const { time } = this.director.clip(this.index);
    if (!this.hasStarted && Math.abs(time - this.audio.currentTime) > DRIFT) this.audio.seek(time);
    this.hasStarted = true;
  }

  /** @param {boolean} isOn */
  follow(isOn) {
    const { audio } = this;
    const { time, cue, audible, isOver, plays: runs } = this.director.clip(this.index);
    const plays = runs && audible && isOn;
    const gain = Math.round(100 * this.director.gain(this.index)) / 100;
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

module.exports = { Clip, Voice };
