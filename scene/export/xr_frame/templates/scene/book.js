// Loads a book's pictures, clips and models as their pages come near, and releases them afterwards.
// A file that is slow or missing holds up only its own page, and that only briefly.
import { AWAY, DUE, Residency } from "../../../templates/residency.js";
import { Clip } from "./playback.js";
import { PATIENCE, Retries } from "./retries.js";
import { Turns } from "./turns.js";

/** @import { Scene, Texture, VideoTexture } from "XrFrame" */
/** @import { Timeline } from "../../../templates/timeline.js" */
/**
 * The data that export/xr_frame/assets.py writes.
 * @typedef {object} BookData
 * @property {string[]} markers The address of each print's picture.
 * @property {Record<string, { type: string, src: string, options: object }>} assets By id.
 * @property {Record<string, string>[]} uses For each object, the ids of its assets by sampler, or as `model`.
 */
/**
 * One load of an asset. Each has a name of its own, since XR-Frame cannot take back a load that is under way.
 * @typedef {{ id: string, name: string, since: number, value?: any, clip?: Clip }} Load
 */

const xr = wx.getXrFrameSystem();
// A clip that cannot be had raises no error, so a file that takes this many seconds has failed.
const LONGEST_LOAD = 30;

export class Book {
  /**
   * @param {Scene} scene
   * @param {Timeline} timeline
   * @param {BookData} data
   * @param {{ markerScale: number, turnSeconds: number }} settings
   * @param {() => void} onFailure Tells the visitor that a part is missing.
   */
  constructor(scene, timeline, data, settings, onFailure) {
    this.scene = scene;
    this.timeline = timeline;
    this.data = data;
    this.onFailure = onFailure;
    this.residency = new Residency(timeline, timeline.scene.anchors);
    this.retries = new Retries(onFailure);
    this.turns = new Turns(scene, this.residency, data.markers, settings, this.retries);
    /** @type {Map<string, Load>} By the asset's id. */
    this.loads = new Map();
    /** @type {(string | undefined)[]} The names of the loads that each object's shape has been given. */
    this.bound = [];
    /** @type {Set<string>} The prints that are in view, whether or not their objects have loaded. */
    this.seen = new Set();
    this.count = 0;
    this.now = 0;
    data.uses.forEach((_, index) => this.bind(index));
  }

  /** The clips that have a decoder. */
  get clips() {
    return /** @type {Clip[]} */ (Array.from(this.loads.values(), ({ clip }) => clip).filter(Boolean));
  }

  /** Whether the clocks have to wait for a clip that is due. */
  get isLate() {
    const { timeline, residency: { ranks } } = this;
    return timeline.scene.objects.some(({ player }, index) => player !== undefined && ranks[index] === DUE && timeline.clip(index).plays && this.isAwaited(index));
  }

  /** Whether something that would show is still to come. */
  get isLoading() {
    return this.residency.ranks.some((rank, index) => rank === DUE && this.isAwaited(index));
  }

  /**
   * Loads and releases assets, and tells the timeline which prints are found. One counts once its objects can be drawn.
   * @param {number} seconds Since the last step.
   */
  step(seconds) {
    const { timeline, residency, loads } = this;
    const { objects, anchors } = timeline.scene;
    this.now += seconds;
    this.seen = this.turns.seen();
    residency.update(this.seen, this.now);
    const wanted = this.wanted();
    loads.forEach((load, id) => (wanted.has(id) ? this.check(load, Number(wanted.get(id))) : this.release(load)));
    // What is in view has the network to itself.
    wanted.forEach((rank, id) => rank < AWAY && this.load(id, rank));
    if (!this.isLoading) wanted.forEach((rank, id) => this.load(id, rank));
    objects.forEach((_, index) => (residency.ranks[index] < Infinity || this.bound[index]) && this.bind(index));
    const awaited = objects.filter((_, index) => residency.ranks[index] === DUE && this.isAwaited(index)).map(({ anchor }) => anchor);
    anchors.forEach((name) => timeline.setPresent(name, this.seen.has(name) && (timeline.present.has(name) || !awaited.includes(name))));
    this.turns.step(this.seen, this.now);
  }

  /**
   * Returns whether an object's sound is to be open. One that has failed is closed until its next try.
   * @param {number} index
   */
  holdsSound(index) {
    const rank = this.residency.ranks[index];
    return rank < Infinity && this.mayTry(`sound ${index}`, rank);
  }

  /** @param {number} index */
  failSound(index) {
    this.retries.fail(`sound ${index}`, this.now, this.residency.ranks[index] < AWAY);
  }

  /**
   * Returns whether a file may be asked for. One that has failed is tried again only while it is in view.
   * @param {string} key
   * @param {number} rank
   */
  mayTry(key, rank) {
    return !this.retries.hasFailed(key) || (rank < AWAY && this.retries.isDue(key, this.now));
  }

  /** Returns the rank of each asset that is to be held, by its id. */
  wanted() {
    const { ranks, videos } = this.residency;
    /** @type {Map<string, number>} */
    const wanted = new Map();
    this.timeline.scene.objects.forEach(({ player }, index) => {
      if (ranks[index] === Infinity) return;
      const ids = Object.values(this.data.uses[index]).filter((id) => id !== `clip${player}` || videos.has(Number(player)));
      ids.forEach((id) => wanted.set(id, Math.min(ranks[index], wanted.has(id) ? Number(wanted.get(id)) : Infinity)));
    });
    return wanted;
  }

  /**
   * Returns whether an object's first try at a file began a moment ago, and has not ended.
   * @param {number} index
   */
  isAwaited(index) {
    return Object.values(this.data.uses[index]).some((id) => {
      const load = this.loads.get(id);
      return load && !this.isReady(load) && !this.retries.hasFailed(id) && this.now - load.since < PATIENCE;
    });
  }

  /** @param {Load} load */
  isReady({ id, value, clip }) {
    return this.data.assets[id].type === "video-texture" ? Boolean(clip && !clip.isBlank) : Boolean(value);
  }

  /**
   * Starts to load an asset, unless it has, or has failed and is not due for another try.
   * @param {string} id
   * @param {number} rank
   */
  load(id, rank) {
    if (this.loads.has(id) || !this.mayTry(id, rank)) return;
    const { type, src, options } = this.data.assets[id];
    /** @type {Load} */
    const load = { id, name: `${id}-${this.count++}`, since: this.now };
    this.loads.set(id, load);
    this.scene.assets.loadAsset({ type, assetId: load.name, src, options: Object.assign({}, options) }).then(({ value }) => {
      load.value = value;
      if (this.loads.get(id) !== load) this.free(load);
    }, () => this.loads.get(id) === load && this.fail(load, Number(this.wanted().get(id))));
  }

  /**
   * Plays a clip once it has arrived, and gives up on a load that takes too long.
   * @param {Load} load
   * @param {number} rank
   */
  check(load, rank) {
    const { scene, timeline } = this;
    const isClip = this.data.assets[load.id].type === "video-texture";
    // XR-Frame counts a clip as loaded once its placeholder is. Only the clip itself has a width.
    const hasArrived = load.value && (!isClip || load.value.width);
    if (hasArrived && isClip && !load.clip) {
      load.clip = new Clip(scene, timeline, timeline.scene.objects.findIndex(({ player }) => `clip${player}` === load.id), this.onFailure, load.name);
    }
    if (hasArrived) this.retries.forget(load.id);
    else if (this.now - load.since > LONGEST_LOAD) this.fail(load, rank);
  }

  /**
   * @param {Load} load
   * @param {number} rank
   */
  fail(load, rank) {
    this.drop(load);
    this.retries.fail(load.id, this.now, rank < AWAY);
  }

  /**
   * Releases an asset that is no longer wanted. A model stays, since XR-Frame would free none of it.
   * @param {Load} load
   */
  release(load) {
    if (this.data.assets[load.id].type !== "gltf") this.drop(load);
  }

  /** @param {Load} load */
  drop(load) {
    this.loads.delete(load.id);
    this.data.uses.forEach((uses, index) => Object.values(uses).includes(load.id) && this.bind(index));
    if (load.value) this.free(load);
  }

  /** @param {Load} load */
  free({ id, name, value }) {
    const { type } = this.data.assets[id];
    this.scene.assets.releaseAsset(type, name);
    // Releasing a clip leaves its texture behind.
    if (type === "video-texture" && value.texture) /** @type {VideoTexture} */ (value).texture.destroy();
  }

  /**
   * Gives an object's shape the assets that are there, and shows it only with all of them.
   * @param {number} index
   */
  bind(index) {
    const { scene, timeline } = this;
    const uses = Object.entries(this.data.uses[index]);
    const loads = uses.map(([, id]) => this.loads.get(id)).map((load) => {
      // A clip's placeholder is its first frame, which stands in only at its start, or while the clip is overdue.
      const standsIn = load && load.value && !load.clip && (timeline.age(index) <= 0 || this.now - load.since >= PATIENCE);
      return load && (standsIn || this.isReady(load)) ? load : undefined;
    });
    const names = loads.map((load) => (load ? load.name : "")).join("");
    if (!uses.length || names === this.bound[index]) return;
    this.bound[index] = names;
    const shape = scene.getElementById(`shape-${index}`);
    const [gltf, mesh] = [shape.getComponent(xr.GLTF), shape.getComponent(xr.Mesh)];
    shape.getComponent(xr.Transform).visible = loads.every(Boolean);
    uses.forEach(([key], at) => {
      const { value } = loads[at] || { value: undefined };
      if (mesh) mesh.material.setTexture(key, /** @type {Texture} */ (value ? value.texture || value : scene.assets.getAsset("texture", "transparent")));
      else if (value) gltf.setData({ model: value });
    });
  }
}
