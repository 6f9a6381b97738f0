// Declares what a view is, and has the one that tracks nothing.
import { valueAt } from "../../templates/keyframes.js";
import { THREE } from "./libraries.js";

/** @import { Matrix4 } from "three" */
/** @import { Held } from "./frames.js" */
/** @import { Preview, Site } from "./site.js" */
/**
 * The scene's own camera.
 * @typedef {object} Viewpoint
 * @property {Matrix4} pose From the camera to the world.
 * @property {number} half The tangent of half its vertical field of view.
 * @property {number} distance From what it looks at.
 */
/**
 * What a view sees in one frame.
 * @typedef {object} Sight
 * @property {number} lens The tangent of half the screen's vertical field of view.
 * @property {Map<string, Matrix4>} poses From each anchor that is found to the camera, in metres.
 * @property {Map<string, Matrix4>} [lost] The same for those that are lost, whose objects may still show.
 * @property {number} [near] The distance of the near plane.
 * @property {number[]} [hidden] The objects that are left out.
 * @property {Map<string, number>} [gaps] The gap that each anchor's gesture is judged by.
 * @property {Matrix4} [roomFromCamera] Where WebXR has the camera.
 */
/**
 * A view says what the lens is, and where each anchor is.
 * @typedef {object} View
 * @property {string} state The state that the page shows for it.
 * @property {(site: Site) => void} start Takes a version of the site.
 * @property {(aspect: number, viewpoint: Viewpoint, held: Held | null) => Sight} see
 * @property {() => void} close
 */

/** Shows a scene that has nothing to track, or an AR scene to a visitor whose camera is off. */
export class PlainView {
  state = "playing";
  /** @type {Preview[]} */
  previews = [];
  number = 0;
  /** @type {(string | undefined)[]} Each object's anchor, if that is tracked. */
  anchors = [];
  /** @type {number[]} */
  hidden = [];

  /** @param {Site} site */
  start({ previews, scene }) {
    this.previews = previews;
    this.anchors = scene.objects.map(({ anchor }) => (scene.tracked ? anchor : undefined));
    this.turn(0);
  }

  /**
   * Goes to another print.
   * @param {number} step
   */
  turn(step) {
    this.number = (this.number + step + this.previews.length) % this.previews.length;
    const { anchors, hidden = [] } = this.previews[this.number];
    // The objects of a print that is kept would stay when the visitor turns to the next.
    this.hidden = [...hidden, ...this.anchors.flatMap((name, index) => (name && !anchors.includes(name) ? [index] : []))];
  }

  /**
   * @param {number} aspect
   * @param {Viewpoint} viewpoint
   * @returns {Sight}
   */
  see(aspect, { pose, half, distance }) {
    const [{ anchors, placed }, { hidden }] = [this.previews[this.number], this];
    if (!placed) return { lens: half, hidden, near: Math.max(distance / 200, 1e-5), poses: new Map(anchors.map((name) => [name, pose.clone().invert()])) };
    const [away, lens] = valueAt(placed.screens, 1 / aspect);
    const back = new THREE.Matrix4().makeTranslation(0, 0, -away);
    return { lens, hidden, poses: new Map(anchors.map((name, number) => [name, new THREE.Matrix4().fromArray(placed.poses[number]).premultiply(back)])) };
  }

  close() {}
}
