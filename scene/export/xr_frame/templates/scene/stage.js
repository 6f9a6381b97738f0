// Applies the timeline's state to the elements of index.wxml on every tick, and gives it the taps.
import { pick } from "../../../templates/picking.js";
import { product } from "../../../templates/shadow-map.js";
import { Timeline } from "../../../templates/timeline.js";
import { Visit } from "../../../templates/visit.js";
import { Floor, followPrints } from "./anchors.js";
import { followBodies } from "./bodies.js";
import { Book } from "./book.js";
import { Pinned } from "./pinned.js";
import { Clip } from "./playback.js";
import { ScoreMeshes } from "./score-meshes.js";
import { castShadows } from "./shadows.js";
import { Solid } from "./solids.js";
import { ORIGIN, anchorSpace, columnsOf, facing, facingUpright, inverse, multiply, setAngles, setPose, withoutShear, worldPose } from "./space.js";
import { View } from "./view.js";
import { Voices } from "./voices.js";
import bookData from "./book-data.js";
import data from "./scene-data.js";
import solidData from "./solid-data.js";

/** @import { Element, Scene } from "XrFrame" */
/** @import { ObjectData } from "../../../templates/timeline.js" */
/** @import { Pose } from "./space.js" */

const xr = wx.getXrFrameSystem();
// A finger that moves further than this, in points, is dragging.
const TAP_SLOP = 10;
// A tick of more seconds than this means that WeChat was in the background, where clips do not play.
const LONGEST_TICK = 1;
// The clocks wait this many seconds at most for a clip that has been told to play.
const LONGEST_WAIT = 3;
const MEMORY_KEY = "alphastage";

/**
 * Dials or copies an address, since WeChat opens no other program's.
 * @param {string} link
 */
function openLink(link) {
  const fail = () => {}; // The visitor cancelled.
  if (link.startsWith("tel:")) wx.makePhoneCall({ phoneNumber: decodeURIComponent(link.slice(4)), fail });
  else wx.setClipboardData({ data: link.replace(/^mailto:([^?]*).*/, "$1"), fail });
}

/**
 * @param {Scene} scene
 * @param {(x: number, y: number) => void} onPress
 * @param {(x: number, y: number) => void} onTap
 */
function listenForTaps(scene, onPress, onTap) {
  /** @type {(touch: { x: number, y: number, pageX?: number, pageY?: number }) => number[]} */
  const placeOf = ({ x, y, pageX = x, pageY = y }) => [pageX, pageY];
  /** @type {number[] | null} */
  let pressed = null;
  scene.event.add("touchstart", ({ touches }) => {
    pressed = touches.length === 1 ? placeOf(touches[0]) : null;
    if (pressed) onPress(pressed[0], pressed[1]);
  });
  scene.event.add("touchmove", ({ touches }) => {
    const [x, y] = placeOf(touches[0]);
    if (pressed && Math.hypot(x - pressed[0], y - pressed[1]) > TAP_SLOP) pressed = null;
  });
  scene.event.add("touchend", () => {
    if (pressed) onTap(pressed[0], pressed[1]);
    pressed = null;
  });
}

export class Stage {
  /**
   * @param {Scene} scene
   * @param {{ markerScale: number, floorScale: number, obeySilentSwitch: boolean, turnSeconds: number }} settings
   * @param {(name: string, detail: object) => void} tell Sends an event to the screen.
   */
  constructor(scene, settings, tell) {
    const timeline = new Timeline(data);
    // A book goes on without a file, since its other pages do not need it.
    const onError = () => (bookData ? tell("partial", {}) : tell("problem", { problem: "failed" }));
    const players = data.objects.map(({ player }) => player);
    this.scene = scene;
    this.settings = settings;
    this.tell = tell;
    this.onError = onError;
    this.timeline = timeline;
    const store = { read: () => wx.getStorageSync(MEMORY_KEY), write: (/** @type {string} */ text) => wx.setStorageSync(MEMORY_KEY, text) };
    this.visit = new Visit(store, (name, detail) => tell("visit", { name, detail }));
    this.visit.recall(timeline);
    this.view = new View(scene, timeline);
    this.pinned = data.pins && new Pinned(scene, timeline, data.pins, (room) => tell("room", { room }));
    this.scores = new ScoreMeshes(scene, timeline.scores);
    this.eye = ORIGIN;
    this.floor = scene.getElementById("floor") && new Floor(scene, timeline, settings.floorScale);
    this.book = bookData && new Book(scene, timeline, bookData, settings, onError);
    /** @type {Clip[]} */
    this.clips = [];
    players.forEach((player, index) => {
      if (!bookData && player !== undefined && players.indexOf(player) === index) this.clips.push(new Clip(scene, timeline, index, onError));
    });
    this.voices = new Voices(timeline, settings.obeySilentSwitch, (index) => (this.book ? this.book.failSound(index) : onError()));
    if (!bookData) this.voices.hold(() => true);
    /** @type {Map<number, Solid>} */
    this.solids = new Map();
    // Facing the camera overwrites a billboard's rotation and scale, so each tick starts again from these.
    this.rests = data.objects.map((object, index) => {
      if (!object.billboard) return undefined;
      const { rotation, scale } = this.transform(`object-${index}`);
      return { rotation: rotation.toArray().map((part) => (part * 180) / Math.PI), scale: scale.toArray() };
    });
    this.phase = "loading";
    this.isSoundOn = true;
    this.progress = 0;
    this.waited = 0;
    scene.event.add("tick", (milliseconds) => this.tick(milliseconds / 1000));
    listenForTaps(scene, (x, y) => this.press(x, y), (x, y) => this.tap(x, y));
  }

  /** @param {string} id */
  transform(id) {
    return this.scene.getElementById(id).getComponent(xr.Transform);
  }

  /**
   * Turns the sound on or off. It goes off at once, since a page that is hidden gets no more ticks.
   * @param {boolean} isOn
   */
  setSound(isOn) {
    this.isSoundOn = isOn;
    if (!isOn) this.voices.follow(false);
  }

  close() {
    this.voices.close();
  }

  /**
   * Returns the index of the object under a point. XR-Frame's own shapes would also catch taps on clear pixels and on hidden objects.
   * @param {number} x
   * @param {number} y
   */
  pick(x, y) {
    const { pinned } = this;
    const ray = this.view.ray(x, y);
    return pick(this.timeline, (each) => {
      const { motion, billboard } = data.objects[each];
      const innermost = (motion && "motion") || (billboard && "turn") || "object";
      if (pinned && pinned.has(each)) return pinned.tapIn(each, this.scene.getElementById(`${innermost}-${each}`), x, y);
      const toObject = this.transform(`${innermost}-${each}`).worldMatrix.inverse();
      return ray.map((point) => toObject.transformPoint(point).toArray());
    });
  }

  /**
   * Keeps a drag that begins on a pinned object from orbiting the scene.
   * @param {number} x
   * @param {number} y
   */
  press(x, y) {
    const orbit = this.view.element.getComponent(xr.CameraOrbitControl);
    if (orbit && this.pinned) orbit.isLockRotate = this.pinned.has(this.pick(x, y));
  }

  /**
   * Places the floor, or taps an object.
   * @param {number} x
   * @param {number} y
   */
  tap(x, y) {
    if (this.phase === "loading") return;
    const { pinned, floor } = this;
    const index = this.pick(x, y);
    if (floor && !floor.isPlaced && !(pinned && pinned.has(index))) {
      floor.place(this.eye);
      return;
    }
    const link = index !== undefined && this.timeline.tap(index);
    this.visit.follow(this.timeline);
    if (link) openLink(link);
  }

  /** @param {number} seconds */
  tick(seconds) {
    const { book } = this;
    if (this.phase !== "loading") this.advance(seconds);
    if (book) {
      book.step(Math.min(seconds, LONGEST_TICK));
      this.clips = book.clips;
      this.voices.hold((index) => book.holdsSound(index));
    }
    if (this.phase === "loading" && !this.begin()) return;
    if (data.bodies) followBodies(this.scene, this.timeline, data.bodies);
    this.eye = this.view.follow();
    if (this.floor && !this.floor.isPlaced) this.floor.aim(this.eye);
    data.objects.forEach((object, index) => this.place(index, object));
    this.scores.sweep();
    if (this.pinned) this.pinned.follow();
    if (data.shadows) castShadows(this.scene, this.timeline, data.shadows, this.solids);
    this.clips.forEach((clip) => clip.follow());
    this.voices.follow(this.isSoundOn);
    this.visit.follow(this.timeline);
    const phase = data.tracked && !this.timeline.present.size ? (book && book.seen.size && "fetching") || "searching" : "showing";
    if (phase !== this.phase) this.tell("phase", { phase });
    this.phase = phase;
  }

  /** Reports the progress, and returns whether the camera and every clip are there. No clock runs before that. */
  begin() {
    const parts = [...(this.book ? [!this.book.isLoading] : this.clips.map((clip) => clip.isLoaded)), ...(data.tracked ? [this.scene.ar.ready] : [])];
    const progress = (1 + parts.filter(Boolean).length / (parts.length || 1)) / 2;
    if (progress !== this.progress) this.tell("progress", { progress });
    this.progress = progress;
    if (!parts.every(Boolean)) return false;
    if (data.tracked && !this.floor && !data.bodies && !this.book) followPrints(this.scene, this.timeline, this.settings.markerScale, this.onError);
    return true;
  }

  /** @param {number} seconds */
  advance(seconds) {
    if (seconds > LONGEST_TICK) return;
    const waits = this.clips.some((clip) => clip.isStarting) || (this.book && this.book.isLate);
    this.waited = waits ? this.waited + seconds : 0;
    if (!waits || this.waited > LONGEST_WAIT) this.timeline.advance(seconds);
  }

  /**
   * @param {number} index
   * @param {ObjectData} object
   */
  place(index, object) {
    // Most of a book is out of view, and has been hidden already.
    if (!this.timeline.clocks.showing[object.clock] && !this.transform(`object-${index}`).visible) return;
    for (const [id, values] of Object.entries(this.timeline.placements(index))) {
      const rest = (id === `object-${index}` && this.rests[index]) || { rotation: undefined, scale: undefined };
      const { position, rotation = rest.rotation, scale = rest.scale } = values;
      const transform = this.transform(id);
      if (position) transform.position.setValue(position[0], position[1], position[2]);
      if (scale) transform.scale.setValue(scale[0], scale[1], scale[2]);
      if (rotation) setAngles(transform, rotation);
    }
    const opacity = this.timeline.opacity(index);
    this.transform(`object-${index}`).visible = opacity > 0;
    if (object.billboard && opacity > 0) this.face(index, object.billboard === "upright" ? facingUpright : facing);
    const shape = this.scene.getElementById(`shape-${index}`);
    const mesh = shape && shape.getComponent(xr.Mesh);
    if (mesh) mesh.material.setFloat("u_objectOpacity", opacity);
    if (object.score !== undefined && opacity > 0) this.scores.dress(shape, object.score);
    if (index in solidData) this.pose(index, shape, opacity, object.animation);
    const [grade, solid] = [this.timeline.grade(index), this.solids.get(index)];
    if (!grade || !(mesh || solid)) return;
    (solid ? solid.materials : [mesh.material]).forEach((material) => {
      material.setVector("u_objectTint", xr.Vector4.createFromArray(grade.tint));
      material.setFloat("u_objectGain", grade.gain);
    });
  }

  /**
   * Turns a billboard toward the eye. A transform cannot undo its parents' shear alone, so two share that.
   * @param {number} index
   * @param {(pose: Pose, camera: Pose) => Pose} turn
   */
  face(index, turn) {
    const element = this.scene.getElementById(`object-${index}`);
    // What has no anchor faces the scene's own camera, before it is fitted to the phone's lens.
    const world = data.objects[index].anchor ? undefined : this.view.unanchored;
    const turned = turn(worldPose(element, world), world ? this.view.pose : this.eye);
    const transform = element.getComponent(xr.Transform);
    const axes = multiply(inverse(worldPose(element.parent, world)), turned).slice(0, 3);
    const [outer, inner] = withoutShear([...axes, transform.position.toArray()]);
    setPose(transform, outer);
    setPose(this.transform(`turn-${index}`), inner);
  }

  /**
   * Fades and lights a solid, and sets the frame of its animation.
   * @param {number} index
   * @param {Element} shape
   * @param {number} opacity
   * @param {ObjectData["animation"]} animation
   */
  pose(index, shape, opacity, animation) {
    const gltf = shape.getComponent(xr.GLTF);
    // A model that has not loaded must not stop the rest of the scene.
    if (!gltf || !gltf.meshes.length) return;
    const solid = this.solids.get(index) || new Solid(this.scene, gltf, solidData[index]);
    this.solids.set(index, solid);
    solid.fade(opacity);
    const { toLight } = data.objects[index];
    if (toLight && opacity > 0) {
      const fromWorld = inverse(worldPose(anchorSpace(this.scene, data.objects, index)));
      const matrix = xr.Matrix4.createFromArray(product(toLight, columnsOf(fromWorld)));
      solid.materials.forEach((material) => material.setMatrix("u_toLight", matrix));
    }
    if (animation) shape.getComponent(xr.Animator).pauseToFrame(animation.name, this.timeline.progress(index));
  }
}
