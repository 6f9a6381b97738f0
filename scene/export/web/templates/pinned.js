// Draws what is pinned to the screen with a camera of its own, in the scene's one pass, so that WebXR and photos have it too.
import { PinLayout } from "../../templates/pins.js";
import { THREE } from "./libraries.js";

/** @import { Camera, Group, Matrix4, Ray } from "three" */
/** @import { PinData, Screen } from "../../templates/pins.js" */
/** @import { Timeline } from "../../templates/timeline.js" */
/** @import { Quad } from "./shapes.js" */

// This is past the render order of any queue.
const LAST = 1e15;
// As on the desktop, so that an effect which reads the view sees the same.
const EYE_DISTANCE = 1000;

export class Pinned extends PinLayout {
  camera = new THREE.Camera();
  /** The projection of the camera that sees the world, which WebXR sets itself. */
  lens = new THREE.Matrix4();
  nodes;
  quadOf;

  /**
   * @param {Timeline} timeline
   * @param {PinData} data
   * @param {Group[]} nodes Each object's space.
   * @param {(index: number) => Quad | undefined} quadOf Gives an object's quad, once it has loaded.
   */
  constructor(timeline, data, nodes, quadOf) {
    super(timeline, data);
    this.nodes = nodes;
    this.quadOf = quadOf;
    this.camera.position.z = EYE_DISTANCE;
    this.camera.updateMatrixWorld();
  }

  /**
   * Lays the objects out on the page as it is now, and returns the room that they leave for its hints.
   * @param {Screen} page
   * @param {Camera} camera
   */
  follow({ size: [width], insets }, { projectionMatrix }) {
    const { elements } = this.lens.copy(projectionMatrix);
    // The picture's shape is the page's, but for a WebXR session with no overlay.
    this.update({ size: [width, (width * elements[0]) / elements[5]], insets });
    this.camera.projectionMatrix.makeScale(2 / this.extent[0], 2 / this.extent[1], 0);
    for (const index of this.pinned) {
      const [quad, frame] = [this.quadOf(index), this.frames.get(index)];
      if (!quad) continue;
      quad.userData.camera = this.camera;
      quad.children.forEach((mesh, pass) => { mesh.renderOrder = LAST + 10 * index + pass; });
      if (!frame) continue;
      quad.scale.set(frame.size[0], 1, frame.size[1]);
      for (const [key, value] of Object.entries(frame.uniforms)) quad.userData.uniforms[key] = { value };
    }
    return this.room((index) => this.nodes[index].visible);
  }

  /**
   * Returns the space that an object is placed in, if it is a pinned root.
   * @param {number} index
   * @returns {Matrix4 | undefined}
   */
  parentOf(index) {
    const origin = this.origins.get(index);
    return origin && new THREE.Matrix4().makeTranslation(origin[0], origin[1], 0);
  }

  /**
   * Returns a tap's ray in a pinned object's space.
   * @param {number} index
   * @param {Ray} ray In the camera's space.
   */
  tapIn(index, ray) {
    const { x, y } = ray.at(1, new THREE.Vector3()).applyMatrix4(this.lens);
    const { matrix, visible } = this.nodes[index];
    return this.rayIn(index, matrix.elements, visible ? [x, y] : [NaN, NaN]);
  }
}
