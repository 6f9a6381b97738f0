// Runs the worker that measures the camera's light, for a scene that matches it. light/worker.js has the protocol.
import { fitWithin } from "./people/crop.js";

/** @import { Picture } from "./display.js" */
/** @import { Downloads } from "./downloads.js" */
/** @import { FrameReader } from "./frame-reader.js" */
/** @import { Lights } from "./light/meter.js" */
/** @import { Persons } from "./people/people.js" */
/** @import { LightData } from "./site.js" */
/** @import { Found } from "./tracker/session.js" */

export class Lighting {
  /** @type {LightData | null} */
  data = null;
  /** @type {Worker | null} */
  worker = null;
  /** The address of the worker's script, in memory. */
  script = "";
  /** @type {unknown} The camera whose pictures the worker has kept. */
  stream = null;
  /** @type {Lights} Each anchor keeps its last light while it is unseen. */
  lights = {};
  /** @type {string[]} The floors, once the visitor has placed them. */
  placed = [];
  /** @type {((lights: Lights | null) => void)[]} These resolve the pictures that the worker has, in order. */
  answers = [];
  measuredAt = 0;
  /** @type {Uint8Array | undefined} The pixels that the worker handed back. */
  spare;
  phoneCamera;
  downloads;

  /**
   * @param {{ stream: unknown }} phoneCamera
   * @param {Downloads} downloads
   */
  constructor(phoneCamera, downloads) {
    this.phoneCamera = phoneCamera;
    this.downloads = downloads;
  }

  /**
   * Takes a version of the site's data, or null if no light is to be matched.
   * @param {LightData | null} data
   */
  async start(data) {
    const script = data ? await this.downloads.url(data.script) : "";
    const isSame = this.worker && script === this.script;
    [this.data, this.script] = [data, script];
    if (isSame) this.worker?.postMessage({ setup: data?.setup });
    else this.restart();
  }

  restart() {
    this.stop();
    this.stream = this.phoneCamera.stream;
    if (!this.data) return;
    this.worker = new Worker(this.script);
    this.worker.onmessage = ({ data: { lights, pixels } }) => {
      this.spare = pixels;
      this.answers.shift()?.(lights);
    };
    // The scene is better shown in its own light than not at all.
    this.worker.onerror = (event) => {
      event.preventDefault();
      console.error(`The light meter stopped: ${event.message}`);
      this.stop();
    };
    this.worker.postMessage({ setup: this.data.setup });
  }

  stop() {
    this.worker?.terminate();
    [this.worker, this.lights] = [null, {}];
    this.answers.splice(0).forEach((resolve) => resolve(null));
  }

  /**
   * Returns the light at each anchor in a picture, or null if that was not measured.
   * @param {Picture} picture
   * @param {FrameReader} reader
   * @param {Promise<[Found | null, Persons | null]>} finding What the other workers find in it.
   * @returns {Promise<Lights | null>}
   */
  async look(picture, reader, finding) {
    if (this.data && this.stream !== this.phoneCamera.stream) this.restart();
    const { worker, data, spare } = this;
    if (!worker || !data) return null;
    this.spare = undefined;
    const size = fitWithin(picture, data.side);
    // The tracker reads the same picture, and reports a GPU that fails.
    const [pixels, [found, persons]] = await Promise.all([reader.read(picture, size, spare).catch(() => null), finding]);
    if (!pixels || !(found || persons) || worker !== this.worker || picture.time <= this.measuredAt) return null;
    this.measuredAt = picture.time;
    const shown = [...this.placed, ...(persons?.found || []).map(([name]) => name)];
    worker.postMessage({ picture: { ...size, pixels, time: picture.time / 1000, focal: found?.focal, poses: found?.poses || {}, shown } }, [pixels.buffer]);
    return new Promise((resolve) => { this.answers.push(resolve); });
  }
}
