// Lets the visitor drag, turn and resize what stands on a `movable` floor, and tells those gestures from taps.
// WebXR's overlay gets the same pointer events as the canvas, so one path serves both views.
import { FURTHEST_PLACE } from "./floor.js";
import { THREE } from "./libraries.js";

/** @import { Matrix4, Ray } from "three" */
/** @import { Display } from "./display.js" */
/** @import { Page } from "./page.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Sight } from "./views.js" */
/**
 * A floor whose objects may be moved.
 * @typedef {object} Movable
 * @property {string} name
 * @property {string[]} allowed Any of drag, turn and resize.
 * @property {Matrix4} move What the visitor has done to its objects, in its own space.
 * @property {Matrix4} floorFromCamera
 */
/**
 * A gesture that is under way. It gives the change since it began, or null to leave things as they are.
 * @typedef {{ floor: Movable, start: Matrix4, change: () => Matrix4 | null }} Hold
 */

// A finger that strays further than this many pixels is no tap.
const TAP_SLOP = 10;
const [SMALLEST, LARGEST] = [0.25, 4];

export class Gestures {
  /** @type {Map<number, { first: PointerEvent, last: PointerEvent }>} The fingers that are down. */
  fingers = new Map();
  /** Whether the last touch was more than a tap. */
  wasGesture = false;
  /** @type {Movable[]} With the one that was last touched first. */
  floors = [];
  /** @type {Hold | null} */
  hold = null;
  /** @type {Matrix4 | null} The placing that the moves belong to. */
  place = null;
  /** @type {Stage | undefined} */
  stage;
  display;
  page;

  /**
   * @param {Display} display
   * @param {Page} page
   */
  constructor(display, page) {
    this.display = display;
    this.page = page;
    addEventListener("pointerdown", (event) => this.press(event));
    addEventListener("pointermove", (event) => this.slide(event));
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => { if (this.fingers.delete(/** @type {PointerEvent} */ (event).pointerId)) this.hold = null; });
    }
    // An iPhone ignores `user-scalable`, and zooms when a finger lies on a button, unless these events are refused.
    for (const name of ["touchmove", "gesturestart"]) {
      addEventListener(name, (event) => { if (this.floors.length && this.fingers.size) event.preventDefault(); }, { passive: false });
    }
  }

  /**
   * Moves the poses of a frame by what the visitor has done. Placing the scene again undoes all of it.
   * @param {Sight} sight
   * @param {Stage} stage
   * @param {Matrix4 | null} place
   */
  apply({ poses }, stage, place) {
    if (stage !== this.stage || place !== this.place) this.use(stage, place);
    for (const { name, floorFromCamera } of this.floors) floorFromCamera.copy(poses.get(name) || new THREE.Matrix4()).invert();
    // What is held comes along when the phone turns.
    this.follow();
    for (const { name, move } of this.floors) poses.get(name)?.multiply(move);
  }

  /**
   * @param {Stage} stage
   * @param {Matrix4 | null} place
   */
  use(stage, place) {
    const kept = place === this.place ? this.floors : [];
    const movable = Object.entries((place && stage.site.floor?.movable) || {});
    this.floors = movable.map(([name, allowed]) => kept.find((floor) => floor.name === name && `${floor.allowed}` === `${allowed}`)
      || { name, allowed, move: new THREE.Matrix4(), floorFromCamera: new THREE.Matrix4() });
    if (!this.place && movable.length) this.page.notify([...new Set(movable.flatMap(([, allowed]) => allowed))]);
    document.documentElement.classList.toggle("movable", movable.length > 0);
    [this.stage, this.place] = [stage, place];
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { fingers, stage } = this;
    // The end of an earlier touch is lost if another app came to the front during it.
    if (event.isPrimary) fingers.clear();
    if (event.button || (event.target !== this.display.canvas && event.target !== this.page.root)) return;
    fingers.set(event.pointerId, { first: event, last: event });
    this.wasGesture = fingers.size > 1;
    this.hold = null;
    if (!stage || !this.floors.length || fingers.size > 2) return;
    const ray = this.display.ray(event);
    const index = stage.pick(ray) ?? -1;
    const touched = this.floors.find(({ name }) => name === stage.site.scene.objects[index]?.anchor && !stage.pinned?.has(index));
    if (touched) this.floors = [touched, ...this.floors.filter((floor) => floor !== touched)];
    // Two fingers need not be on the thing, which may be too small for them.
    const [floor] = this.floors;
    const change = fingers.size === 2 ? this.twist(stage, floor) : touched?.allowed.includes("drag") && this.drag(stage, floor, index, ray);
    if (change) this.hold = { floor, start: floor.move.clone(), change };
  }

  /** @param {PointerEvent} event */
  slide(event) {
    const finger = this.fingers.get(event.pointerId);
    if (!finger) return;
    finger.last = event;
    this.wasGesture ||= Math.hypot(event.clientX - finger.first.clientX, event.clientY - finger.first.clientY) > TAP_SLOP;
    this.follow();
  }

  follow() {
    const { hold } = this;
    const change = this.wasGesture && this.fingers.size && hold?.change();
    if (hold && change) hold.floor.move.multiplyMatrices(change, hold.start);
  }

  /**
   * Begins a drag, in which the point that was touched slides level under the finger.
   * @param {Stage} stage
   * @param {Movable} floor
   * @param {number} index The object that was touched.
   * @param {Ray} touch In the camera's space.
   */
  drag(stage, floor, index, touch) {
    const [finger] = this.fingers.values();
    const ray = touch.clone().applyMatrix4(floor.floorFromCamera);
    const space = this.spaceOf(stage, floor, index);
    const isFlat = !stage.site.scene.objects[index].shape?.size[2];
    const face = new THREE.Plane(new THREE.Vector3(0, 0, 1)).applyMatrix4(space);
    const handle = (isFlat && ray.intersectPlane(face, new THREE.Vector3())) || ray.closestPointToPoint(new THREE.Vector3().setFromMatrixPosition(space), new THREE.Vector3());
    // Near the height of the eye a pixel would be metres, so a tall thing is held lower down.
    handle.y = Math.min(handle.y, ray.origin.y / 2);
    const lowered = new THREE.Quaternion().setFromUnitVectors(touch.direction, handle.clone().applyMatrix4(floor.floorFromCamera.clone().invert()).normalize());
    const level = new THREE.Plane(new THREE.Vector3(0, 1, 0), -handle.y);
    return () => {
      const now = this.display.ray(finger.last);
      now.direction.applyQuaternion(lowered);
      const point = now.applyMatrix4(floor.floorFromCamera).intersectPlane(level, new THREE.Vector3());
      return point && point.distanceTo(now.origin) < FURTHEST_PLACE ? new THREE.Matrix4().makeTranslation(point.sub(handle)) : null;
    };
  }

  /**
   * Begins a turn and a pinch, about the spot of the floor that is under the middle of its objects.
   * @param {Stage} stage
   * @param {Movable} floor
   */
  twist(stage, floor) {
    const [a, b] = this.fingers.values();
    const span = () => new THREE.Vector2(b.last.clientX - a.last.clientX, a.last.clientY - b.last.clientY);
    const [first, size, box] = [span(), floor.move.getMaxScaleOnAxis(), new THREE.Box3()];
    stage.site.scene.objects.forEach(({ anchor, shape }, index) => {
      if (anchor === floor.name && shape && stage.shapes[index]?.visible && !stage.pinned?.has(index)) box.expandByPoint(new THREE.Vector3().setFromMatrixPosition(this.spaceOf(stage, floor, index)));
    });
    const pivot = box.getCenter(new THREE.Vector3()).setY(0);
    return () => {
      const now = span();
      const angle = floor.allowed.includes("turn") ? now.angle() - first.angle() : 0;
      const growth = floor.allowed.includes("resize") ? THREE.MathUtils.clamp(now.length() / (first.length() || 1), SMALLEST / size, LARGEST / size) : 1;
      return new THREE.Matrix4().makeRotationY(angle).scale(new THREE.Vector3().setScalar(growth)).setPosition(pivot)
        .multiply(new THREE.Matrix4().makeTranslation(pivot.clone().negate()));
    };
  }

  /**
   * Returns the matrix from an object to a floor.
   * @param {Stage} stage
   * @param {Movable} floor
   * @param {number} index
   */
  spaceOf(stage, { floorFromCamera }, index) {
    return floorFromCamera.clone().multiply(stage.eye.clone().invert()).multiply(stage.nodes[index].matrix);
  }
}
