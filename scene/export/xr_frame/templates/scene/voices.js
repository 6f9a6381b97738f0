// Keeps sounds where the timeline says that they are.
// Only Web Audio loops without a gap, and only an inner audio context can be told to ignore an iPhone's silent switch.
import { loopOf } from "../../../templates/loops.js";
import { DRIFT } from "./playback.js";

/** @import { ClipData, Timeline } from "../../../templates/timeline.js" */

// Web Audio holds a sound whole, in 23 MB a minute. The twin is in project.py.
const LONGEST_LOOP = 120;

/** A sound that WeChat's player streams. */
class StreamedVoice {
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
    const { time, cue: jump, passes, audible, isOver, plays: runs } = this.timeline.clip(this.index);
    // A loop's file is longer than a pass, so the player cannot be left to repeat it.
    const cue = passes ? `${jump} ${passes}` : jump;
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

  close() {
    this.audio.destroy();
  }
}

/** A sound that repeats in Web Audio. It is silent until it has its `buffer`. */
class LoopedVoice {
  /**
   * @param {Timeline} timeline
   * @param {number} index The index of its object.
   * @param {WechatMiniprogram.WebAudioContext} context
   */
  constructor(timeline, index, context) {
    this.timeline = timeline;
    this.index = index;
    this.context = context;
    /** @type {WechatMiniprogram.AudioBuffer | undefined} */
    this.buffer = undefined;
    /** @type {{ source: WechatMiniprogram.BufferSourceNode, restarts: number, zero: number } | undefined} `zero` is the context's time at the object's start. */
    this.playing = undefined;
    this.volume = context.createGain();
    this.volume.connect(context.destination);
  }

  /** @param {boolean} isOn Whether the visitor has the sound on. */
  follow(isOn) {
    const { timeline, index, context, buffer, playing } = this;
    const { time, plays, audible, restarts } = timeline.clip(index);
    const zero = context.currentTime - timeline.age(index);
    const isHeard = plays && audible && isOn;
    if (playing && (!isHeard || restarts !== playing.restarts || Math.abs(zero - playing.zero) > DRIFT)) this.stop();
    this.volume.gain.value = timeline.gain(index);
    if (this.playing || !isHeard || !buffer) return;
    // A phone call or a visit to another app suspends the context.
    if (context.state === "suspended") context.resume();
    const loop = loopOf(/** @type {ClipData} */ (timeline.scene.objects[index].clip), buffer.duration);
    const source = Object.assign(context.createBufferSource(), { buffer }, loop);
    source.connect(this.volume);
    // A sound that is asked for a little late must not lose its attack.
    const late = timeline.age(index) < DRIFT / 2 ? timeline.age(index) : 0;
    source.start(0, Math.max(time - late, 0));
    this.playing = { source, restarts, zero: zero + late };
  }

  close() {
    this.stop();
    this.volume.disconnect();
  }

  stop() {
    if (this.playing) {
      this.playing.source.stop();
      this.playing.source.disconnect();
    }
    this.playing = undefined;
  }
}

/**
 * Reads and decodes a file of the package, or one on an allowed download domain.
 * @param {WechatMiniprogram.WebAudioContext} context
 * @param {string} file
 * @returns {Promise<WechatMiniprogram.AudioBuffer>}
 */
function decode(context, file) {
  return new Promise((resolve, fail) => {
    const read = (/** @type {string} */ filePath) => wx.getFileSystemManager().readFile({
      filePath,
      success: ({ data }) => context.decodeAudioData(/** @type {ArrayBuffer} */ (data), resolve, fail),
      fail,
    });
    if (file.startsWith("/")) read(file);
    else wx.downloadFile({ url: file, success: (reply) => (reply.statusCode === 200 ? read(reply.tempFilePath) : fail(reply)), fail });
  });
}

/** All of a scene's sounds. */
export class Voices {
  /**
   * @param {Timeline} timeline
   * @param {boolean} obeysSwitch Whether an iPhone's silent switch silences them.
   * @param {(index: number) => void} onError
   */
  constructor(timeline, obeysSwitch, onError) {
    this.timeline = timeline;
    this.obeysSwitch = obeysSwitch;
    this.onError = onError;
    /** @type {Map<number, StreamedVoice | LoopedVoice>} Those that are open, by the index of the object. */
    this.voices = new Map();
    /** @type {WechatMiniprogram.WebAudioContext | undefined} */
    this.context = undefined;
    // Objects that show one clip in step sound once.
    const keys = timeline.scene.objects.map(({ sound, player, clip }, index) => (
      sound && sound.file && clip ? `${player === undefined ? `alone ${index}` : player} ${sound.file}` : ""));
    this.sounding = keys.map((_, index) => index).filter((index) => keys[index] && keys.indexOf(keys[index]) === index);
    if (this.sounding.length) wx.setInnerAudioOption({ obeyMuteSwitch: obeysSwitch, fail() {} });
  }

  /**
   * Opens the sounds of the objects that are held, and closes the rest.
   * @param {(index: number) => boolean} isHeld
   */
  hold(isHeld) {
    for (const index of this.sounding) {
      const voice = this.voices.get(index);
      if (!voice && isHeld(index)) this.open(index);
      else if (voice && !isHeld(index) && this.voices.delete(index)) voice.close();
    }
  }

  /** @param {number} index */
  open(index) {
    const { timeline, voices } = this;
    const { sound, clip } = /** @type {{ sound: { file: string }, clip: ClipData }} */ (timeline.scene.objects[index]);
    const stream = () => voices.set(index, new StreamedVoice(timeline, index, sound.file, () => this.onError(index)));
    const isShortLoop = clip.loopFrom !== null && clip.length + (clip.lead || 0) <= LONGEST_LOOP;
    if (!isShortLoop || !wx.createWebAudioContext || (!this.obeysSwitch && wx.getDeviceInfo().platform === "ios")) {
      stream();
      return;
    }
    this.context = this.context || wx.createWebAudioContext();
    const voice = new LoopedVoice(timeline, index, this.context);
    voices.set(index, voice);
    // The player may manage a file that Web Audio cannot, and reports one that is missing.
    decode(this.context, sound.file).then((buffer) => { voice.buffer = buffer; }, () => voices.get(index) === voice && stream());
  }

  /** @param {boolean} isOn Whether the visitor has the sound on. */
  follow(isOn) {
    this.voices.forEach((voice) => voice.follow(isOn));
  }

  close() {
    this.voices.forEach((voice) => voice.close());
    this.voices.clear();
    if (this.context) this.context.close();
  }
}
