// Takes the camera's pictures for all workers, and shows each with what was found in it.
//
// While anything is followed, a picture shows only once the workers have answered for it, and those
// that they have no time for are dropped. A worker that is only searching holds no picture back.
import { FrameReader } from "./frame-reader.js";
import { THREE } from "./libraries.js";

/** @import { VideoFrameTexture, WebGLRenderer } from "three" */
/** @import { PhoneCamera } from "./camera.js" */
/** @import { Picture } from "./display.js" */
/** @import { Lighting } from "./lighting.js" */
/** @import { People, Persons } from "./people/people.js" */
/** @import { Found } from "./tracker/session.js" */
/** @import { Tracker } from "./tracking.js" */
/**
 * A picture, and what the workers that were following found in it.
 * @typedef {{ picture: Picture, found: Found | null, persons: Persons | null }} Held
 */

export class Frames {
  /** @type {Held | null} What shows, unless that is the camera's newest picture. */
  held = null;
  /** @type {Set<Picture>} Those that are waiting for their answers. */
  waiting = new Set();
  /** The capture time of the last picture that was taken. */
  takenAt = 0;
  /** @type {VideoFrameTexture[]} Unlike a VideoTexture, each keeps its picture. */
  textures = [];
  grey;
  colour;
  /** The light meter's pictures are far smaller than those for people, so it has a reader of its own. */
  small;
  phoneCamera;
  tracker;
  people;
  lighting;

  /**
   * @param {WebGLRenderer} renderer
   * @param {PhoneCamera} phoneCamera
   * @param {Tracker} tracker
   * @param {People} people
   * @param {Lighting} lighting
   */
  constructor(renderer, phoneCamera, tracker, people, lighting) {
    this.grey = new FrameReader(renderer, true);
    this.colour = new FrameReader(renderer, false);
    this.small = new FrameReader(renderer, false);
    this.phoneCamera = phoneCamera;
    this.tracker = tracker;
    this.people = people;
    this.lighting = lighting;
  }

  /**
   * Takes the camera's picture if it is new and wanted, and returns what to show.
   * @param {number} aspect The screen's.
   */
  step(aspect) {
    const { phoneCamera, tracker, people } = this;
    const { picture } = phoneCamera;
    const isHolding = tracker.isFollowing || people.isFollowing;
    if (!picture || !isHolding) this.held = null;
    if (picture && picture.time > this.takenAt && this.isWanted(picture)) {
      this.takenAt = picture.time;
      this.take(isHolding ? this.copy(picture) : picture, isHolding, aspect);
    }
    return this.held;
  }

  /**
   * Returns whether all that are following can take a picture, or if none is, whether any would search it.
   * @param {Picture} picture
   */
  isWanted(picture) {
    const { tracker, people } = this;
    if (people.isFollowing) return !this.waiting.size;
    return tracker.wants(picture) || (!tracker.isFollowing && people.isIdle);
  }

  /**
   * Returns the camera's picture in a texture that neither shows nor waits. The first read uploads it.
   * @param {Picture} picture
   */
  copy(picture) {
    const used = [this.held?.picture, ...this.waiting].map((each) => each?.texture);
    const texture = this.textures.find((each) => !used.includes(each)) || Object.assign(new THREE.VideoFrameTexture(), { flipY: false });
    if (!this.textures.includes(texture)) this.textures.push(texture);
    texture.setFrame(this.phoneCamera.video);
    return { ...picture, texture };
  }

  /**
   * @param {Picture} picture
   * @param {boolean} isHeld
   * @param {number} aspect
   */
  async take(picture, isHeld, aspect) {
    if (isHeld) this.waiting.add(picture);
    const finding = this.tracker.look(picture, this.grey);
    const answers = Promise.all([finding, this.people.look(picture, this.colour, finding, aspect)]);
    const [[found, persons], lights] = await Promise.all([answers, isHeld && this.lighting.look(picture, this.small, answers)]);
    this.waiting.delete(picture);
    if (!(found || persons) || picture.time <= (this.held?.picture.time ?? 0)) return;
    this.held = { picture, found, persons };
    if (lights) this.lighting.lights = lights;
  }
}
