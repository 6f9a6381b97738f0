// Does the arithmetic of poses on plain arrays.
// XR-Frame's own world matrices are a frame old during a tick, which would make billboards swim.

/** @import { Element, Scene, Transform } from "XrFrame" */
/** @typedef {number[]} Vector */
/** @typedef {Vector[]} Pose Its x, y and z axes, and its position. */

const xr = wx.getXrFrameSystem();

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector, b: Vector) => Vector} */
export const plus = (a, b) => a.map((part, axis) => part + b[axis]);
/** @type {(a: Vector, factor: number) => Vector} */
export const times = (a, factor) => a.map((part) => part * factor);
/** @type {(a: Vector, b: Vector) => Vector} */
export const minus = (a, b) => plus(a, times(b, -1));
/** @type {(a: Vector) => number} */
export const length = (a) => Math.sqrt(dot(a, a));
/** @type {(a: Vector) => Vector} */
export const unit = (a) => times(a, 1 / (length(a) || 1));
/** @type {(pose: Pose, a: Vector) => Vector} Turns and scales a vector by a pose's axes. */
export const along = (pose, a) => plus(plus(times(pose[0], a[0]), times(pose[1], a[1])), times(pose[2], a[2]));

/** @type {(pose: Pose) => number[]} Returns a pose as a matrix, column by column. */
export const columnsOf = ([x, y, z, position]) => [...x, 0, ...y, 0, ...z, 0, ...position, 1];

export const ORIGIN = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]];

/**
 * @param {Pose} a
 * @param {Pose} b
 */
export function multiply(a, b) {
  return [along(a, b[0]), along(a, b[1]), along(a, b[2]), plus(along(a, b[3]), a[3])];
}

/** @param {Pose} pose */
export function inverse(pose) {
  const [x, y, z, position] = pose;
  const rows = [cross(y, z), cross(z, x), cross(x, y)].map((row) => times(row, 1 / dot(x, cross(y, z))));
  const axes = [0, 1, 2].map((axis) => rows.map((row) => row[axis]));
  return [...axes, times(along(axes, position), -1)];
}

/**
 * Turns a transform by degrees about Z, then X, then Y. Its own `rotation` would reach the quaternion only after the tick.
 * @param {Transform} transform
 * @param {Vector} angles
 */
export function setAngles(transform, angles) {
  const [[sx, cx], [sy, cy], [sz, cz]] = angles.map((angle) => [Math.sin((angle * Math.PI) / 360), Math.cos((angle * Math.PI) / 360)]);
  transform.quaternion.setValue(
    sx * cy * cz + cx * sy * sz, cx * sy * cz - sx * cy * sz, cx * cy * sz - sx * sy * cz, cx * cy * cz + sx * sy * sz);
}

/**
 * Returns the pose of a level camera, which looks along its -Z. Straight above or below, +X stays to the right.
 * @param {Vector} position
 * @param {Vector} target
 */
export function lookingAt(position, target) {
  const back = unit(minus(position, target));
  const right = Math.hypot(back[0], back[2]) > 1e-9 ? unit([back[2], 0, -back[0]]) : ORIGIN[0];
  return [right, cross(back, right), back, position];
}

/**
 * Returns a pose with the camera's axes, at its own scale.
 * @param {Pose} pose
 * @param {Pose} camera
 */
export function facing(pose, camera) {
  return [...[0, 1, 2].map((axis) => times(unit(camera[axis]), length(pose[axis]))), pose[3]];
}

/**
 * Returns a pose turned about its own Y, so that +Z is toward the camera.
 * @param {Pose} pose
 * @param {Pose} camera
 */
export function facingUpright(pose, camera) {
  const up = unit(pose[1]);
  const right = cross(up, minus(camera[3], pose[3]));
  return length(right) > 1e-9 ? facing(pose, [right, up, cross(right, up)]) : pose;
}

/**
 * Returns an element's pose in the world, from the transforms as they are now.
 * @param {Element | undefined} element
 * @param {Element} [world] An element above it, whose space counts as the world.
 * @returns {Pose}
 */
export function worldPose(element, world) {
  const transform = element && element.getComponent(xr.Transform);
  if (!element || !transform || element === world) return ORIGIN;
  const { x, y, z, w } = transform.quaternion;
  /** @type {(a: Vector) => Vector} */
  const turned = (a) => plus(a, times(cross([x, y, z], plus(cross([x, y, z], a), times(a, w))), 2));
  const axes = transform.scale.toArray().map((scale, axis) => times(turned(ORIGIN[axis]), scale));
  return multiply(worldPose(element.parent, world), [...axes, transform.position.toArray()]);
}

/**
 * Returns the element that has the space of an object's anchor, or of the scene.
 * @param {Scene} scene
 * @param {{ parent?: number, anchor?: string }[]} objects
 * @param {number} index
 * @returns {Element}
 */
export function anchorSpace(scene, objects, index) {
  const { parent, anchor } = objects[index];
  return parent !== undefined && objects[parent].anchor === anchor ? anchorSpace(scene, objects, parent) : scene.getElementById(`object-${index}`).parent;
}

/**
 * Returns two poses with no shear, whose product is this one. Each pair of axes is turned until it is square, as in Jacobi's SVD.
 * @param {Pose} pose
 */
export function withoutShear(pose) {
  const [square, turn] = [[...pose], [...ORIGIN]];
  for (let step = 0; step < 15; step += 1) {
    const [a, b] = [step % 3, (step + 1) % 3];
    const angle = Math.atan((2 * dot(square[a], square[b])) / (dot(square[a], square[a]) - dot(square[b], square[b]))) / 2 || 0;
    const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
    for (const axes of [square, turn]) {
      [axes[a], axes[b]] = [plus(times(axes[a], cos), times(axes[b], sin)), minus(times(axes[b], cos), times(axes[a], sin))];
    }
  }
  return [square, inverse(turn)];
}

/**
 * Gives a transform a pose. A transform cannot shear, so any shear is dropped.
 * @param {Transform} transform
 * @param {Pose} pose
 */
export function setPose(transform, pose) {
  const z = unit(cross(pose[0], pose[1]));
  const y = unit(pose[1]);
  const x = cross(y, z);
  // Each row is the quaternion times one of its parts. The largest is the best conditioned.
  const rows = [
    [1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]],
    [x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]],
    [z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]],
    [y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]],
  ];
  const best = rows.reduce((most, row, at) => (row[at] > rows[most][most] ? at : most), 0);
  const turn = times(rows[best], 1 / Math.hypot(...rows[best]));
  // A parent that is scaled to nothing has no inverse.
  if (!turn.every(Number.isFinite)) return;
  transform.quaternion.setValue(turn[0], turn[1], turn[2], turn[3]);
  transform.scale.setValue(dot(pose[0], x), dot(pose[1], y), dot(pose[2], z));
  transform.position.setValue(pose[3][0], pose[3][1], pose[3][2]);
}
