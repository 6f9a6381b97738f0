// Measures the light at each anchor that matches it, in small colour copies of the camera's pictures.
import { unchanged } from "./curve.js";
import { Exposure } from "./exposure.js";
import { PrintLight } from "./print-light.js";
import { Reference } from "./reference.js";

/** @import { SwatchData } from "./swatches.js" */
/**
 * What export/web/light.py writes.
 * @typedef {object} LightSetup
 * @property {Record<string, SwatchData>} prints
 * @property {string[]} exposed The anchors that follow the exposure: floors, faces, hands, and prints that stay in the room while they are unseen.
 */
/**
 * @typedef {object} Frame
 * @property {Uint8Array} pixels RGBA.
 * @property {number} width
 * @property {number} height
 * @property {number} time In seconds.
 * @property {number} focal In the frame's longer sides.
 * @property {Record<string, number[]>} poses From each print that is seen to the camera, row by row.
 * @property {string[]} shown The other anchors that show.
 */
/** @typedef {Record<string, number[]>} Lights The curve of each anchor that has been seen. */

export class Meter {
  /** @type {LightSetup} */
  setup = { prints: {}, exposed: [] };
  /** @type {Map<string, PrintLight>} */
  prints = new Map();
  exposure = new Exposure();
  /** @type {Map<string, Reference>} Those of the anchors that have been seen. */
  known = new Map();

  /**
   * Takes a version of the scene. What has not changed keeps its light.
   * @param {LightSetup} setup
   */
  setUp(setup) {
    const kept = (/** @type {string} */ name) => JSON.stringify(setup.prints[name]) === JSON.stringify(this.setup.prints[name]);
    for (const name of [...this.known.keys(), ...this.prints.keys()].filter((each) => !kept(each))) {
      this.known.delete(name);
      this.prints.delete(name);
    }
    this.setup = setup;
  }

  /**
   * @param {Frame} frame
   * @returns {Lights}
   */
  step(frame) {
    const { setup, prints, exposure, known } = this, seconds = frame.time - exposure.time;
    if (setup.exposed.length) exposure.measure(frame);
    const { gain, highlights } = exposure;
    for (const [name, pose] of Object.entries(frame.poses).filter(([each]) => setup.prints[each])) {
      const print = prints.get(name) || new PrintLight(setup.prints[name]);
      prints.set(name, print);
      print.measure(frame, pose);
      if (print.curve && print.time === frame.time) known.set(name, new Reference(print.curve, gain));
    }
    // Nothing says how a floor or a face is lit, so its objects first show as they were made.
    for (const name of frame.shown) if (setup.exposed.includes(name) && !known.has(name)) known.set(name, new Reference(unchanged(), gain, highlights));
    return Object.fromEntries([...known].map(([name, each]) => [name, [...(setup.exposed.includes(name) ? each.lightAt(gain, seconds) : each.curve)]]));
  }
}
