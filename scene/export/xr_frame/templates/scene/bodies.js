// Places face and hand anchors. XR-Frame gives their points on the screen and in no known unit,
// so the distance comes from an average adult's measures.
const { ORIGIN, along, length, minus, multiply, plus, setPose, times, unit, worldPose } = require("./space.js");

const xr = wx.getXrFrameSystem();
// Of VisionKit's 106 points on a face.
const PUPILS = [104, 105];
const LIPS = [98, 102];
const BETWEEN_PUPILS = [0, 0.026, 0.035];
const PUPIL_DISTANCE = 0.063;
// This camera looks along +Z.
const ABOUT = [[-1, 0, 0], [0, 1, 0], [0, 0, -1], [0, 0, 0]];

const mean = (points) => times(points.reduce(plus), 1 / points.length);

// `at` gives one of its points at a depth of 1.
function face(at, tracker, { rest }, sizes) {
  const pose = multiply([...worldPose(tracker).slice(0, 3).map(unit), ORIGIN[3]], ABOUT);
  const depth = (PUPIL_DISTANCE * Math.hypot(pose[0][0], pose[0][1])) / length(minus(at(PUPILS[0]), at(PUPILS[1])));
  const place = plus(times(mean(PUPILS.map(at)), depth), along(pose, minus(rest, BETWEEN_PUPILS)));
  return { pose: [...pose.slice(0, 3), place], gap: (length(minus(at(LIPS[0]), at(LIPS[1]))) * depth) / sizes.face };
}

// It faces the camera, since a hand's tilt is not given.
function hand(at, _tracker, { landmarks }, sizes) {
  const up = minus(at(9), at(0));
  const depth = Math.min(sizes.palm / length(up), (0.67 * sizes.palm) / length(minus(at(5), at(17))));
  const [x, y] = unit(up);
  const [gap, reach] = [4, 0].map((each) => (length(minus(at(each), at(8))) * depth) / sizes.palm);
  // In a fist they meet too, but near the wrist.
  return { pose: [[-y, x, 0], [x, y, 0], [0, 0, -1], times(mean(landmarks.map(at)), depth)], gap: gap + 3 * Math.max(1.05 - reach, 0) };
}

/** @param {import("XrFrame").Scene} scene */
function followBodies(scene, director) {
  const { kind, anchors, sizes } = director.scene.bodies;
  // They are handed faces in the order that they registered, which is not the markup's.
  const trackers = [0, 1].map((each) => scene.getElementById(`tracker-${each}`).getComponent(xr.ARTracker))
    .sort((a, b) => a["trackId"] - b["trackId"]);
  anchors.forEach((anchor, number) => {
    const tracker = trackers[anchor.number - 1];
    if (!tracker.arActive || !tracker.getPosition(0)) {
      director.lost(anchor.name);
      return;
    }
    const at = (index) => {
      const point = tracker.getPosition(index, new xr.Vector3(), false).toArray();
      return times(point, 1 / point[2]);
    };
    const { pose, gap } = (kind === "face" ? face : hand)(at, tracker.el, anchor, sizes);
    setPose(scene.getElementById(`body-${number}`).getComponent(xr.Transform), pose);
    director.found(anchor.name);
    director.measure(anchor.name, gap);
  });
}

module.exports = { followBodies };
