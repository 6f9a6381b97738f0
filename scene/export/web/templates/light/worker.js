// Runs the light meter off the page's thread. Each frame gets one answer, and no other message gets any.
import { Meter } from "./meter.js";

/** @import { Frame, LightSetup } from "./meter.js" */

/** @type {any} The worker's globals, which the page's types lack. */
const scope = self;
const meter = new Meter();

scope.onmessage = (/** @type {MessageEvent<{ setup?: LightSetup, picture?: Frame }>} */ { data: { setup, picture } }) => {
  if (setup) meter.setUp(setup);
  if (!picture) return;
  const began = performance.now();
  const lights = meter.step(picture);
  scope.postMessage({ lights, milliseconds: performance.now() - began, pixels: picture.pixels }, [picture.pixels.buffer]);
};
