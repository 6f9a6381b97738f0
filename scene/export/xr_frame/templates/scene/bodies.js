// Places face and hand anchors. XR-Frame gives their points on the screen and in no known unit,
// so the distance comes from an average adult's measures.
import { ORIGIN, along, length, minus, multiply, plus, setPose, times, unit, worldPose } from "./space.js";

/** @import { Element, Scene } from "XrFrame" */
/** @import { Bodies, Timeline } from "../../../templates/timeline.js" */
/** @import { Pose, Vector } from "./space.js" */
/**
 * Returns an anchor's pose, and the gap that its gesture is judged by.
 * @callback Locate
 * @param {(index: number) => Vector} at Gives one of the tracker's points, at a depth of 1.
 * @param {Element} tracker
 * @param {Bodies["anchors"][number]} anchor
 * @param {Bodies["sizes"]} sizes
 * @returns {{ pose: Pose, gap: number }}
 */

const xr = wx.getXrFrameSystem();
// These are indices into VisionKit's 106 points on a face.
const PUPILS = [104, 105];
const LIPS = [98, 102];
const BETWEEN_PUPILS = [0, 0.026, 0.035];
const PUPIL_DISTANCE = 0.063;
// Half a turn about Y, since this camera looks along +Z.
const HALF_TURN = [[-1, 0, 0], [0, 1, 0], [0, 0, -1], [0, 0, 0]];

const mean = (/** @type {Vector[]} */ points) => times(points.reduce(plus), 1 / points.length);

/** @type {Locate} */
function face(at, tracker, { rest }, sizes) {
  const pose = multiply([...worldPose(tracker).slice(0, 3).map(unit), ORIGIN[3]], HALF_TURN);
  const depth = (PUPIL_DISTANCE * Math.hypot(pose[0][0], pose[0][1])) / length(minus(at(PUPILS[0]), at(PUPILS[1])));
  const place = plus(times(mean(PUPILS.map(at)), depth), along(pose, minus(rest, BETWEEN_PUPILS)));
  return { pose: [...pose.slice(0, 3), place], gap: (length(minus(at(LIPS[0]), at(LIPS[1]))) * depth) / sizes.face };
}

/**
 * A hand's anchor faces the camera, since the hand's tilt is not given.
 * @type {Locate}
 */
function hand(at, _tracker, { landmarks }, sizes) {
  const up = minus(at(9), at(0));
  const depth = Math.min(sizes.palm / length(up), (0.67 * sizes.palm) / length(minus(at(5), at(17))));
  const [x, y] = unit(up);
  const [gap, reach] = [4, 0].map((each) => (length(minus(at(each), at(8))) * depth) / sizes.palm);
  // In a fist the thumb and the finger meet too, but near the wrist.
  return { pose: [[-y, x, 0], [x, y, 0], [0, 0, -1], times(mean(landmarks.map(at)), depth)], gap: gap + 3 * Math.max(1.05 - reach, 0) };
}

/**
 * Places each anchor for this tick, and tells the timeline of it.
 * @param {Scene} scene
 * @param {Timeline} timeline
 * @param {Bodies} bodies
 */
export function followBodies(scene, timeline, { kind, anchors, sizes }) {
  // The trackers are handed faces in the order that they registered, which is not the markup's.
  const trackers = [0, 1].map((each) => scene.getElementById(`tracker-${each}`).getComponent(xr.ARTracker))
    .sort((a, b) => Reflect.get(a, "trackId") - Reflect.get(b, "trackId"));
  anchors.forEach((anchor, number) => {
    const tracker = trackers[anchor.number - 1];
    if (!tracker.arActive || !tracker.getPosition(0)) {
      timeline.setPresent(anchor.name, false);
      return;
    }
    const at = (/** @type {number} */ index) => {
      const point = tracker.getPosition(index, new xr.Vector3(), false).toArray();
      return times(point, 1 / point[2]);
    };
    const { pose, gap } = (kind === "face" ? face : hand)(at, tracker.el, anchor, sizes);
    setPose(scene.getElementById(`body-${number}`).getComponent(xr.Transform), pose);
    timeline.setPresent(anchor.name, true);
    timeline.measure(anchor.name, gap);
  });
}
