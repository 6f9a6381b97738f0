// Plays all sound. An iPhone plays one audible video at a time and ignores its volume, so the videos
// are silent. Web Audio also loops without a gap.
import { loopOf } from "../../templates/loops.js";
import { LARGEST_DRIFT } from "./clips.js";
import { PageError } from "./page.js";

/** @import { ClipData, Timeline } from "../../templates/timeline.js" */
/** @import { Downloads } from "./downloads.js" */
/**
 * The sound of one object.
 * @typedef {object} Voice
 * @property {string} key What must stay the same for it to play on through an edit.
 * @property {string} address
 * @property {string} path
 * @property {number} index The index of its object.
 * @property {{ source: AudioBufferSourceNode, volume: GainNode, restarts: number, zero: number }} [playing]
 *   `zero` is the audio context's time at which the object's clock read 0.
 */

/** @param {Voice} voice */
function silence(voice) {
  voice.playing?.source.stop();
  voice.playing?.volume.disconnect();
  voice.playing = undefined;
}

export class Mixer {
  /** @type {Voice[]} */
  voices = [];
  /** @type {Map<string, AudioBuffer>} The decoded sounds, by address. */
  buffers = new Map();
  /** @type {GainNode | undefined} All the voices together. */
  mix;
  /** @type {GainNode | undefined} The mix as the speaker gets it, which may be muted. */
  output;
  /** @type {AudioContext | undefined} The context, which is made for the first scene with a sound. */
  context;
  isMuted = false;
  isUnlocked = false;
  downloads;

  /** @param {Downloads} downloads */
  constructor(downloads) {
    this.downloads = downloads;
    document.addEventListener("visibilitychange", () => this.context?.[document.hidden ? "suspend" : "resume"]());
  }

  get isOn() {
    return this.isUnlocked && this.context?.state === "running";
  }

  /**
   * Takes the sounds of a new version of the scene. Those that it shares with the old one play on.
   * @param {Timeline} timeline
   */
  use(timeline) {
    const old = new Map(this.voices.map((voice) => [voice.key, voice]));
    /** @type {Map<string, Voice>} */
    const voices = new Map();
    timeline.scene.objects.forEach(({ name, sound, player, clip }, index) => {
      if (!sound?.file) return;
      const address = this.downloads.address(sound.file);
      // Objects that show one clip in step sound once.
      const key = JSON.stringify([address, player ?? name, clip]);
      if (!voices.has(key)) voices.set(key, Object.assign(old.get(key) || { key, address, path: sound.file }, { index }));
    });
    this.voices.filter(({ key }) => !voices.has(key)).forEach(silence);
    this.voices = [...voices.values()];
    this.buffers = new Map([...this.buffers].filter(([address]) => this.voices.some((voice) => voice.address === address)));
    if (!this.voices.length || this.context) return;
    this.context = new AudioContext();
    this.mix = new GainNode(this.context);
    this.output = new GainNode(this.context, { gain: Number(!this.isMuted) });
    this.mix.connect(this.output).connect(this.context.destination);
    // Without this, an iPhone's silent switch would mute the page.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
  }

  /** @param {Voice} voice */
  async load({ address, path }) {
    if (!this.context || this.buffers.has(address)) return;
    const data = await (await this.downloads.blob(path)).arrayBuffer();
    this.buffers.set(address, await this.context.decodeAudioData(data).catch((error) => {
      this.downloads.forget(address);
      throw new PageError("failed", `${path} does not play: ${error?.message}`);
    }));
  }

  /**
   * Stops a voice, and frees its sound unless another has a use for it.
   * @param {Voice} voice
   * @param {boolean} isShared
   */
  release(voice, isShared) {
    silence(voice);
    if (!isShared) this.buffers.delete(voice.address);
  }

  /** Turns the sound on, which browsers allow only during a tap or after one. */
  unlock() {
    this.isUnlocked = true;
    this.context?.resume();
  }

  /** @param {boolean} isMuted */
  mute(isMuted) {
    this.isMuted = isMuted;
    this.output?.gain.setTargetAtTime(isMuted ? 0 : 1, this.output.context.currentTime, 0.015);
  }

  /**
   * Starts, stops and fades each voice to match the timeline.
   * @param {Timeline} timeline
   * @param {boolean} isWaiting Whether the clocks are waiting.
   */
  follow(timeline, isWaiting) {
    const { mix: output } = this;
    if (!output) return;
    const { currentTime } = output.context;
    for (const voice of this.voices.filter(({ address }) => this.buffers.has(address))) {
      const { plays, audible, isOver, restarts } = timeline.clip(voice.index);
      const zero = currentTime - timeline.clocks.elapsed[timeline.scene.objects[voice.index].clock];
      const isHeard = this.isOn && audible && !isWaiting;
      const { playing } = voice;
      const hasJumped = playing && (restarts !== playing.restarts || Math.abs(zero - playing.zero) > LARGEST_DRIFT);
      // A sound that is over is left to play its last samples.
      if (playing && (!isHeard || !(plays || isOver) || (plays && hasJumped))) silence(voice);
      if (!isHeard || !plays) continue;
      if (voice.playing) voice.playing.volume.gain.setTargetAtTime(timeline.gain(voice.index), currentTime, 0.015);
      else voice.playing = { ...this.start(voice, timeline, output), restarts, zero };
    }
  }

  /**
   * Starts a voice from where the timeline has it, and returns its nodes.
   * @param {Voice} voice
   * @param {Timeline} timeline
   * @param {GainNode} output
   */
  start({ index, address }, timeline, output) {
    const { clip, sound } = timeline.scene.objects[index];
    const times = /** @type {ClipData} */ (clip);
    const { lead = 0 } = times;
    const { time } = timeline.clip(index);
    const buffer = /** @type {AudioBuffer} */ (this.buffers.get(address));
    const volume = new GainNode(output.context, { gain: timeline.gain(index) });
    const source = new AudioBufferSourceNode(output.context, { buffer, ...loopOf(times, buffer.duration) });
    source.connect(volume).connect(output);
    // A tap's sound is asked for a frame late, and must not lose its attack.
    source.start(0, sound?.isAlone && time >= lead && time - lead < 0.2 ? lead : time);
    return { source, volume };
  }
}
