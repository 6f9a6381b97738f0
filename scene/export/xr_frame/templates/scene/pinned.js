// Places what is pinned to the screen. The markup has the camera that draws it last, with no perspective.
import { PinLayout } from "../../../templates/pins.js";
import { columnsOf, worldPose } from "./space.js";

/** @import { Element, Scene } from "XrFrame" */
/** @import { PinData } from "../../../templates/pins.js" */
/** @import { Timeline } from "../../../templates/timeline.js" */

const xr = wx.getXrFrameSystem();

export class Pinned extends PinLayout {
  /**
   * @param {Scene} scene
   * @param {Timeline} timeline
   * @param {PinData} data
   * @param {(room: number[]) => void} onRoom Is told where hints may go, whenever that changes.
   */
  constructor(scene, timeline, data, onRoom) {
    super(timeline, data);
    this.scene = scene;
    this.onRoom = onRoom;
    /** What a notch or the buttons take of the screen's left, top, right and bottom, in points. */
    this.insets = [0, 0, 0, 0];
    this.orthSize = 0;
  }

  follow() {
    const { scene } = this;
    const { box: told } = this.lastRoom;
    const transformOf = (/** @type {Element} */ element) => element.getComponent(xr.Transform);
    this.update({ size: [scene.frameWidth, (scene.frameWidth * scene.height) / scene.width], insets: this.insets });
    const orthSize = this.extent[1] / 2;
    if (orthSize !== this.orthSize) scene.getElementById("pin-camera").getComponent(xr.Camera).setData({ orthSize });
    this.orthSize = orthSize;
    this.origins.forEach(([x, y], index) => transformOf(scene.getElementById(`pin-${index}`)).position.setValue(x, y, 0));
    this.frames.forEach(({ size, uniforms }, index) => {
      const shape = scene.getElementById(`shape-${index}`);
      if (!shape) return;
      const { material } = shape.getComponent(xr.Mesh);
      transformOf(shape).scale.setValue(size[0], 1, size[1]);
      for (const [key, value] of Object.entries(uniforms)) material.setVector(key, (value.length > 2 ? xr.Vector4 : xr.Vector2).createFromArray(value));
    });
    const room = this.room();
    if (`${room}` !== `${told}`) this.onRoom(room);
  }

  /**
   * Returns a tap's ray in a pinned object's space.
   * @param {number} index
   * @param {Element} element The innermost of its nodes.
   * @param {number} x In points.
   * @param {number} y
   */
  tapIn(index, element, x, y) {
    const [width, height] = this.screen.size;
    return this.rayIn(index, columnsOf(worldPose(element)), [(2 * x) / width - 1, 1 - (2 * y) / height]);
  }
}
