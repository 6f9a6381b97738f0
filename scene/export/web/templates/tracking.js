// Runs the worker that follows prints and the room, and gives it its targets and its frames. tracker/session.js has the protocol.
import { Pace } from "./pace.js";
import { PageError } from "./page.js";
import { fitWithin } from "./people/crop.js";
import { Sensor } from "./sensor.js";

/** @import { PhoneCamera } from "./camera.js" */
/** @import { Picture } from "./display.js" */
/** @import { Downloads } from "./downloads.js" */
/** @import { FrameReader } from "./frame-reader.js" */
/** @import { Part } from "./loader.js" */
/** @import { TrackerData } from "./site.js" */
/** @import { Answer, Found, Message } from "./tracker/session.js" */

// Pictures are held this long after a print was last seen, since it is often found again at once.
const LINGER_MILLISECONDS = 500;
// Reading a picture can take a GPU longer than the camera takes over one, so this many may be under way.
const MOST_UNDER_WAY = 3;
// A worker that throws is started anew, unless it did so within this time too.
const RELAPSE_MILLISECONDS = 10_000;

export class Tracker {
  /** @type {TrackerData | null} */
  data = null;
  /** @type {Worker | null} */
  worker = null;
  /** The address of the worker's script, in memory. */
  script = "";
  /** @type {MediaStream | null} The camera whose lens and room the worker has learnt. */
  stream = null;
  /** @type {Map<string, { version: string, bytes: Uint8Array }>} The targets that have arrived, which a new worker needs again. */
  targets = new Map();
  /** @type {Promise<Answer | null> | undefined} The answer to the last frame that the worker was given. */
  answering;
  /** @type {((answer: Answer | null) => void) | undefined} Resolves it. */
  answer;
  /** The number of pictures that are being read or tracked. */
  underWay = 0;
  /** The capture times of the newest picture that was taken, and of the newest that has been read. */
  takenAt = 0;
  readAt = 0;
  /** Counts the rooms. A place in one means nothing in the next. */
  room = 0;
  /** @type {number | undefined} The lens's focal length, in the picture's longer sides. */
  focal;
  /** @type {Uint8Array | undefined} The pixels that the worker handed back. */
  spare;
  seenAt = -Infinity;
  failedAt = -Infinity;
  pace = new Pace();
  sensor = new Sensor();
  phoneCamera;
  downloads;
  fail;

  /**
   * @param {PhoneCamera} phoneCamera
   * @param {Downloads} downloads
   * @param {(error: Error) => void} fail
   */
  constructor(phoneCamera, downloads, fail) {
    this.phoneCamera = phoneCamera;
    this.downloads = downloads;
    this.fail = fail;
  }

  /** Whether it runs. The room waits for the visitor's answer on motion access. */
  get isOn() {
    return Boolean(this.worker) && this.sensor.state !== "prompt";
  }

  /** Whether pictures have to wait for it. */
  get isFollowing() {
    return this.isOn && (Boolean(this.data?.setup.floor) || performance.now() - this.seenAt < LINGER_MILLISECONDS);
  }

  /**
   * Returns whether it would take a picture. While it follows, it reads one during its work on the last, if it will be done in time.
   * @param {Picture} picture
   */
  wants({ time }) {
    if (!this.underWay) return this.isOn;
    return this.isFollowing && this.underWay < MOST_UNDER_WAY && time - this.takenAt >= this.pace.milliseconds;
  }

  /** The longer side of its frames. */
  get side() {
    return Math.round((this.data?.side ?? 0) * this.pace.share);
  }

  /**
   * Takes a version of the site's data, or null if nothing is to be tracked. What has not changed goes on being followed.
   * @param {TrackerData | null} data
   */
  async start(data) {
    const script = data ? await this.downloads.url(data.script) : "";
    if (data && (data.setup.floor || data.setup.prints.some(({ isKept }) => isKept))) await this.sensor.open(false);
    else this.sensor.close();
    if (!data?.setup.floor !== !this.data?.setup.floor) this.room += 1;
    const isSame = this.worker && script === this.script;
    [this.data, this.script] = [data, script];
    for (const name of this.targets.keys()) if (!data?.setup.prints.some((each) => each.name === name)) this.targets.delete(name);
    if (isSame) this.send({ setup: data?.setup });
    else this.restart();
  }

  /** Replaces the worker by one that knows nothing of the lens or the room. */
  restart() {
    this.stop();
    [this.stream, this.focal, this.seenAt] = [this.phoneCamera.stream, undefined, -Infinity];
    this.room += 1;
    if (!this.data) return;
    try {
      this.worker = new Worker(this.script);
    } catch (error) {
      throw new PageError("untracked", `the tracker did not start: ${error}`);
    }
    this.worker.onmessage = ({ data }) => this.answer?.(data);
    this.worker.onerror = (event) => {
      event.preventDefault();
      this.recover(event.message || "its worker was refused");
    };
    this.send({ setup: this.data.setup });
    for (const [name, { bytes }] of this.targets) this.send({ target: { name, bytes } });
  }

  stop() {
    this.worker?.terminate();
    this.worker = null;
    this.answer?.(null);
  }

  /** @param {string} reason Why the worker failed. */
  recover(reason) {
    const isRelapse = performance.now() - this.failedAt < RELAPSE_MILLISECONDS;
    this.failedAt = performance.now();
    console.error(`The tracker stopped: ${reason}`);
    if (!isRelapse) return this.restart();
    this.stop();
    return this.fail(new PageError("untracked", "the tracker keeps stopping"));
  }

  /**
   * @param {Message} message
   * @param {Transferable[]} transfer
   */
  send(message, transfer = []) {
    this.worker?.postMessage(message, transfer);
  }

  /** @returns {Part[]} The targets, as things to load. */
  get parts() {
    const { data, downloads, targets } = this;
    return (data?.setup.prints || []).map(({ name, size }, number) => {
      const path = /** @type {TrackerData} */ (data).targets[number];
      const version = `${downloads.address(path)} ${size}`;
      const load = async () => {
        const bytes = new Uint8Array(await (await downloads.blob(path)).arrayBuffer());
        if (data !== this.data) return;
        this.send({ target: { name, bytes } });
        targets.set(name, { version, bytes });
        downloads.forget(downloads.address(path));
      };
      return { users: [], paths: [path], print: name, load, isLoaded: () => targets.get(name)?.version === version };
    });
  }

  /**
   * Tracks a picture if it wants it. Returns what it found if it was following, and otherwise null at once.
   * @param {Picture} picture
   * @param {FrameReader} reader
   * @returns {Promise<Found | null> | null}
   */
  look(picture, reader) {
    if (!this.wants(picture)) return null;
    const { isFollowing } = this;
    this.underWay += 1;
    this.takenAt = picture.time;
    const finding = this.track(picture, reader, isFollowing).catch((error) => {
      this.recover(String(error));
      return null;
    }).finally(() => { this.underWay -= 1; });
    return isFollowing ? finding : null;
  }

  /**
   * @param {Picture} picture
   * @param {FrameReader} reader
   * @param {boolean} isFollowing
   */
  async track(picture, reader, isFollowing) {
    if (this.stream !== this.phoneCamera.stream) this.restart();
    const { room, spare } = this;
    this.spare = undefined;
    const size = fitWithin(picture, this.side);
    const pixels = await reader.read(picture, size, spare);
    // Frames never queue: of those that are ready when the worker is, only the newest is tracked.
    this.readAt = Math.max(this.readAt, picture.time);
    await this.answering;
    if (!pixels || !this.worker || room !== this.room || picture.time < this.readAt) return null;
    const turn = this.sensor.turnAt(picture.time, this.phoneCamera.isFront);
    this.send({ frame: { ...size, pixels, time: picture.time / 1000, turn } }, [pixels.buffer]);
    const answer = await (this.answering = new Promise((resolve) => { this.answer = resolve; }));
    if (!answer || room !== this.room) return null;
    [this.spare, this.focal] = [answer.pixels, answer.focal];
    if (Object.keys({ ...answer.poses, ...answer.carried }).length) this.seenAt = performance.now();
    this.pace.add(answer.milliseconds, isFollowing);
    return answer;
  }
}
