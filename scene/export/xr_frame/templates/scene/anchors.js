// Tells the timeline when its anchors are found and lost: prints by their trackers, the floor by a tap.
import { ORIGIN, facingUpright, setPose, worldPose } from "./space.js";
import floorData from "./floor-data.js";

/** @import { Scene } from "XrFrame" */
/** @import { Timeline } from "../../../templates/timeline.js" */
/** @import { Pose } from "./space.js" */
/** @typedef {{ cameraHeight: number }} FloorData The metres from the floor up to the phone. */

const xr = wx.getXrFrameSystem();

/**
 * Scales a print's objects, and returns its tracker.
 * @param {Scene} scene
 * @param {number} number
 * @param {number} markerScale
 */
export function trackerOf(scene, number, markerScale) {
  scene.getElementById(`marker-scale-${number}`).getComponent(xr.Transform).scale.setValue(markerScale, markerScale, markerScale);
  return scene.getElementById(`tracker-${number}`).getComponent(xr.ARTracker);
}

/**
 * Listens to each print's tracker.
 * @param {Scene} scene
 * @param {Timeline} timeline
 * @param {number} markerScale
 * @param {() => void} onError
 */
export function followPrints(scene, timeline, markerScale, onError) {
  timeline.scene.anchors.forEach((name, number) => {
    const tracker = trackerOf(scene, number, markerScale);
    const element = tracker.el;
    const tell = (/** @type {boolean} */ isFound) => timeline.setPresent(name, isFound);
    const check = () => { if (tracker.state === xr.EARTrackerState.Error) onError(); };
    element.event.add("ar-tracker-switch", tell);
    element.event.add("ar-tracker-state", check);
    // Either event may have happened while the clips were loading.
    tell(tracker.arActive);
    check();
  });
}

/** The place on the floor that the visitor chooses for the scene. */
export class Floor {
  /**
   * @param {Scene} scene
   * @param {Timeline} timeline
   * @param {number} scale
   */
  constructor(scene, timeline, scale) {
    this.scene = scene;
    this.timeline = timeline;
    this.scale = scale;
    this.element = scene.getElementById("floor");
    this.transform = this.element.getComponent(xr.Transform);
    this.reticle = scene.getElementById("reticle");
    this.isPlaced = false;
  }

  /**
   * Returns how many of the world's units make a metre. VisionKit v2 measures in metres. With v1
   * the unit is arbitrary, so the phone is taken to be at the scene's `camera_height`.
   * @param {Pose} eye
   * @param {number} level The floor's height in the world.
   */
  metre(eye, level) {
    return (this.scene.ar.arVersion < 2 && Math.abs(eye[3][1] - level) / floorData.cameraHeight) || 1;
  }

  /**
   * Keeps the reticle at its size in metres.
   * @param {Pose} eye
   */
  aim(eye) {
    const size = this.metre(eye, worldPose(this.reticle)[3][1]);
    this.reticle.getComponent(xr.Transform).scale.setValue(size, size, size);
  }

  /**
   * Places the scene at the reticle, facing the eye. Nothing happens until the phone has found a floor.
   * @param {Pose} eye
   */
  place(eye) {
    if (!this.scene.ar.placeHere(this.element, false)) return;
    setPose(this.transform, facingUpright([...ORIGIN.slice(0, 3), this.transform.position.toArray()], eye));
    const scale = this.scale * this.metre(eye, this.transform.position.y);
    this.transform.scale.setValue(scale, scale, scale);
    this.show(true);
  }

  /**
   * Shows either the scene or the reticle.
   * @param {boolean} isPlaced
   */
  show(isPlaced) {
    this.isPlaced = this.transform.visible = isPlaced;
    this.reticle.getComponent(xr.Transform).visible = !isPlaced;
    this.timeline.scene.anchors.forEach((name) => this.timeline.setPresent(name, isPlaced));
  }
}
