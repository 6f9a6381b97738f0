// Turns the director's clocks into placements, opacities, grades and times in clips. It knows nothing about drawing.
// The twins are timeline.py and playback.py in model/timing/.
import { StateMachine } from "./director.js";
import { offset, valueAt, wrappedTime } from "./keyframes.js";
import { Scores } from "./scores.js";
import { TIME_EPSILON } from "./state.js";
import { recall } from "./visit.js";

/** @import { Repeat, Track, Waves } from "./keyframes.js" */
/** @import { TapShape } from "./picking.js" */
/** @import { PinData } from "./pins.js" */
/** @import { ScoresData } from "./scores.js" */
/** @import { ShadowData } from "./shadow-map.js" */
/** @import { Plan, Rule } from "./state.js" */
/** @import { Memory } from "./visit.js" */

/**
 * @typedef {{ position?: number[], rotation?: number[], scale?: number[] }} Placement Angles are in degrees.
 * @typedef {{ exposure: number, tint: number[], saturation: number }} Grade
 * @typedef {{ time: number, kind: string, subject: string, memory?: Memory }} SceneEvent
 */
/**
 * The scene's camera on the screen that it was designed for.
 * @typedef {object} CameraData
 * @property {Track<number[]>} position
 * @property {Track<number[]>} look_at
 * @property {Track<number>} fov
 * @property {Repeat} [repeat]
 * @property {number} distance From what it looks at, at the start.
 * @property {Track<number[]>} screens By a screen's height over its width: the factors of that distance, and of the view's width.
 */
/**
 * A clip's or a sound's times, in seconds of its object's clock from its start.
 * @typedef {object} ClipData
 * @property {number} length The length of the first pass.
 * @property {number | null} loopFrom Where later passes begin, or null if it plays once.
 * @property {boolean} hold Whether its last frame stays.
 * @property {number} [lead] How much earlier its file begins, if it repeats from before its start.
 */
/**
 * @typedef {object} ObjectData
 * @property {string} name
 * @property {number} clock
 * @property {number} [parent]
 * @property {string} [anchor]
 * @property {number} [opacity]
 * @property {Grade} [grade] Its own, if it or an object above it ever has one.
 * @property {number} [start]
 * @property {number} [until] When it vanishes, on its clock.
 * @property {Partial<Record<keyof Placement | "tint", Track<number[]>> & Record<"opacity" | "exposure" | "saturation", Track<number>>>} [keyframes]
 * @property {Repeat} [repeat]
 * @property {Waves} [motion]
 * @property {number[]} [scale] Given only with a motion, whose node takes the scale.
 * @property {true | "upright"} [billboard]
 * @property {number} [player] The number of the video that it shows.
 * @property {number} [score] The number of the text that it shows, if that has counters.
 * @property {TapShape} [shape]
 * @property {number[]} [toLight] For a solid: from its anchor's space to the one that its environment is fixed in, or else the world.
 * @property {ClipData} [clip]
 * @property {{ fadeIn: number, fadeOut: number, file: string | null, isAlone: boolean }} [sound]
 * @property {{ name: string, length: number, speed: number, loop: boolean }} [animation]
 */
/**
 * The anchors on faces or hands.
 * @typedef {object} Bodies
 * @property {"face" | "hand"} kind
 * @property {Record<string, [string, number, number]>} gestures By anchor: its gesture's name, and the gaps at which it begins and ends.
 * @property {{ face: number, palm: number }} sizes An average adult's, in metres.
 * @property {{ name: string, number: number, landmarks: number[], rest: number[] }[]} anchors
 */
/**
 * The data that export/director_data.py writes.
 * @typedef {object} SceneData
 * @property {boolean} tracked
 * @property {string[]} anchors The names of those that are tracked, or of all in a plain 3D scene.
 * @property {Bodies} [bodies]
 * @property {ShadowData} [shadows]
 * @property {PinData} [pins]
 * @property {ScoresData} [scores]
 * @property {CameraData} camera
 * @property {Plan} plan
 * @property {string[]} remembered The counters that the phone keeps between visits.
 * @property {ObjectData[]} objects
 */

/** A director that notes each change of a counter, even one that is undone in the same moment. */
class ReportingMachine extends StateMachine {
  /** @param {Plan} plan */
  constructor(plan) {
    super(plan);
    /** @type {[string, object][]} */
    this.news = [];
  }

  /** @param {Rule} rule */
  act(rule) {
    const before = new Map(this.state.counters);
    super.act(rule);
    this.state.counters.forEach((value, counter) => value !== before.get(counter) && this.news.push(["counter", { counter, value }]));
  }
}

/** The scene at its present time. An `index` is that of an object. */
export class Timeline {
  /** @param {SceneData} scene */
  constructor(scene) {
    this.scene = scene;
    this.scores = new Scores(this);
    this.machine = new ReportingMachine(scene.plan);
    this.time = 0;
    this.clocks = this.machine.clockStates(0);
    /** @type {SceneEvent[]} All that has happened, which is enough to reach this state again. */
    this.events = [];
    /** @type {Set<string>} The anchors that are making their gesture. */
    this.gesturing = new Set();
    if (!scene.tracked) scene.anchors.forEach((name) => this.setPresent(name, true));
  }

  /** The anchors that are found. */
  get present() {
    return this.machine.state.present;
  }

  /** The kind and the details of each thing that has happened, until `Visit` takes them. */
  get news() {
    return this.machine.news;
  }

  /** The counters' values, by name. */
  get counters() {
    return this.clocks.counters;
  }

  /** @param {number} seconds */
  advance(seconds) {
    this.time += seconds;
    this.machine.advance(this.time);
    this.clocks = this.machine.clockStates(this.time);
  }

  /**
   * Tells the director of an event that happens now.
   * @param {string} kind
   * @param {string} subject
   */
  send(kind, subject) {
    const event = { time: this.time, kind, subject };
    this.events.push(event);
    if (kind === "tap") this.news.push([kind, { object: subject }]);
    else if (this.scene.tracked) this.news.push([kind, { anchor: subject }]);
    this.machine.handle(event);
    this.advance(0);
  }

  /**
   * Takes on what earlier visits left, as one more event. At the start, it comes before all others.
   * @param {Memory} memory
   */
  recall(memory) {
    this.rerun([...this.events, { time: this.time, kind: "recall", subject: "", memory }], this.time, this.time ? this.news : null);
  }

  /**
   * Takes over from another version of the scene, in the state that this one would have reached by the same events.
   * @param {Timeline} earlier
   */
  replay(earlier) {
    const isTracking = (/** @type {SceneEvent} */ { kind }) => kind === "found" || kind === "lost";
    this.gesturing = earlier.gesturing;
    this.rerun([...this.events, ...earlier.events.filter((event) => this.scene.tracked || !isTracking(event))], earlier.time, earlier.news);
  }

  /**
   * Starts again, and runs these events up to a time.
   * @param {SceneEvent[]} events
   * @param {number} time
   * @param {[string, object][] | null} news What is still to be told, if the rest has been.
   */
  rerun(events, time, news) {
    const isFirst = (/** @type {SceneEvent} */ event) => event.memory && !event.time;
    const machine = new ReportingMachine(this.scene.plan);
    this.events = [...events.filter(isFirst), ...events.filter((event) => !isFirst(event))];
    for (const event of this.events) {
      if (!event.memory) machine.handle(event);
      else {
        if (event.time) machine.advance(event.time);
        machine.runClocks(event.time);
        recall(machine, this.scene.remembered, event.memory);
      }
    }
    [this.machine, this.time] = [machine, 0];
    this.advance(time);
    machine.news = news || machine.news;
  }

  /**
   * @param {string} anchor
   * @param {boolean} isPresent
   */
  setPresent(anchor, isPresent) {
    if (isPresent !== this.present.has(anchor)) this.send(isPresent ? "found" : "lost", anchor);
  }

  /**
   * Judges a face's or a hand's gesture by its gap, and sends an event as it begins.
   * @param {string} anchor
   * @param {number} gap
   */
  measure(anchor, gap) {
    const [gesture, begins, ends] = /** @type {Bodies} */ (this.scene.bodies).gestures[anchor];
    const was = this.gesturing.has(anchor);
    if ((gap - (was ? ends : begins)) * (begins - ends) <= 0) this.gesturing.delete(anchor);
    else if (!was) {
      this.gesturing.add(anchor);
      this.send(gesture, anchor);
    }
  }

  /**
   * Sends a tap on an object, and returns the address that it opens, if any.
   * @param {number} index
   */
  tap(index) {
    this.send("tap", this.scene.objects[index].name);
    return this.machine.state.link;
  }

  /**
   * Returns the scene's camera on a screen of this shape. `half` is the tangent of half its vertical field of view.
   * @param {number} aspect
   */
  camera(aspect) {
    const { position, look_at: target, fov, repeat, distance, screens } = this.scene.camera;
    const time = wrappedTime(this.time, repeat);
    const [further, wider] = valueAt(screens, 1 / aspect);
    const [x, y, z] = valueAt(position, time);
    const half = wider * Math.tan((valueAt(fov, time) * Math.PI) / 360);
    return { position: [x, y, z + (further - 1) * distance], target: valueAt(target, time), half };
  }

  /**
   * Returns the seconds on an object's clock since its start, which are negative before that.
   * @param {number} index
   */
  age(index) {
    const { clock, start = 0 } = this.scene.objects[index];
    return this.clocks.elapsed[clock] - start;
  }

  /**
   * Returns the seconds on an object's clock until its `end`, which are 0 after that.
   * @param {number} index
   */
  left(index) {
    const { clock, until = Infinity } = this.scene.objects[index];
    return Math.max(until - TIME_EPSILON - this.clocks.elapsed[clock], 0);
  }

  /**
   * Returns the animated parts of an object's placement, by the id of their node.
   * An object with a motion has an inner node for it, which takes the scale too.
   * @param {number} index
   * @returns {Record<string, Placement>}
   */
  placements(index) {
    const { clock, keyframes = {}, repeat, motion, scale: rest = [1, 1, 1] } = this.scene.objects[index];
    const time = wrappedTime(this.clocks.elapsed[clock], repeat);
    const [position, rotation, scale] = [keyframes.position, keyframes.rotation, keyframes.scale].map((track) => track && valueAt(track, time));
    if (!motion) return { [`object-${index}`]: { position, rotation, scale } };
    const { lift, turn, growth } = offset(motion, Math.max(this.age(index), 0));
    return {
      [`object-${index}`]: { position, rotation },
      [`motion-${index}`]: { position: [0, lift, 0], rotation: [0, turn, 0], scale: (scale || rest).map((part) => part * growth) },
    };
  }

  /**
   * Returns an object's opacity times those above it, or zero while it is not showing.
   * @param {number} index
   * @returns {number}
   */
  opacity(index) {
    const { clock, parent, opacity = 1, keyframes = {}, repeat, clip } = this.scene.objects[index];
    const hasVanished = !this.left(index) || (clip && !clip.hold && this.clip(index).isOver);
    if (!this.clocks.showing[clock] || this.age(index) + TIME_EPSILON < 0 || hasVanished) return 0;
    const own = keyframes.opacity ? valueAt(keyframes.opacity, wrappedTime(this.clocks.elapsed[clock], repeat)) : opacity;
    return parent === undefined ? own : own * this.opacity(parent);
  }

  /**
   * Returns the factors of an object's grade times those above it, as the uniforms of grade.glsl, or null if it has none.
   * @param {number} index
   * @returns {{ tint: number[], gain: number } | null}
   */
  grade(index) {
    const { clock, parent, grade, keyframes = {}, repeat } = this.scene.objects[index];
    if (!grade) return null;
    const time = wrappedTime(this.clocks.elapsed[clock], repeat);
    /** @type {<T extends number | number[]>(track: Track<T> | undefined, rest: T) => T} */
    const now = (track, rest) => (track ? valueAt(track, time) : rest);
    const above = (parent !== undefined && this.grade(parent)) || { tint: [1, 1, 1, 1], gain: 1 };
    const tint = [...now(keyframes.tint, grade.tint), now(keyframes.saturation, grade.saturation)];
    return { tint: tint.map((each, at) => each * above.tint[at]), gain: Math.pow(2, now(keyframes.exposure, grade.exposure)) * above.gain };
  }

  /**
   * Returns where an object's video or sound should be. `cue` starts at 0, and changes whenever it has to jump there.
   * @param {number} index
   */
  clip(index) {
    const { clock, clip, anchor } = this.scene.objects[index];
    // The file begins `lead` seconds early if the clip repeats from before its start.
    const { length = Infinity, loopFrom = null, lead = 0 } = clip || {};
    let time = Math.max(this.age(index), 0);
    let passes = 0;
    if (time + TIME_EPSILON >= length) {
      passes = loopFrom === null ? 1 : Math.floor((time - length + TIME_EPSILON) / (length - loopFrom)) + 1;
      time = loopFrom === null ? length : time - passes * (length - loopFrom);
    }
    const isOver = loopFrom === null && passes > 0;
    const plays = this.clocks.running[clock] && this.age(index) >= 0 && !isOver && this.left(index) > 0;
    const audible = !anchor || this.present.has(anchor);
    const loops = loopFrom === -lead;
    const restarts = this.machine.state.restarts[clock];
    const jumps = restarts + (lead ? 1 : 0) + (loops || isOver ? 0 : passes);
    return { time: time + lead, passes, restarts, isOver, plays, audible, loops, cue: jumps && `${restarts} ${jumps}` };
  }

  /**
   * Returns the share of a sound's volume that its fades leave.
   * @param {number} index
   */
  gain(index) {
    const { sound, clip } = this.scene.objects[index];
    if (!sound || !clip) return 0;
    const { time, passes } = this.clip(index);
    const place = time - (clip.lead || 0);
    const since = passes && sound.fadeOut ? place - (clip.loopFrom || 0) : this.age(index);
    const ramp = (/** @type {number} */ seconds, /** @type {number} */ length) => (length ? Math.min(Math.max(seconds / length, 0), 1) : 1);
    return ramp(since, sound.fadeIn) * ramp(Math.min(clip.length - place, this.left(index)), sound.fadeOut);
  }

  /**
   * Returns how far through its animation a model is, from 0 to 1.
   * @param {number} index
   */
  progress(index) {
    const { speed = 0, length = 0, loop = false } = this.scene.objects[index].animation || {};
    const turns = (Math.max(this.age(index), 0) * speed) / (length || 1);
    return loop ? turns % 1 : Math.min(turns, 0.9999);
  }
}
