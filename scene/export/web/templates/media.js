// Holds the scene's pictures, clips and sounds, loads and frees them as pages come and go, and plays them by the timeline.
import { AWAY, DUE, Residency } from "../../templates/residency.js";
import { Timeline } from "../../templates/timeline.js";
import { Clip } from "./clips.js";
import { sleep } from "./download.js";
import { THREE } from "./libraries.js";
import { LAST, LATER, Loader, NOW, SOON } from "./loader.js";
import { Mixer } from "./mixer.js";
import { PageError } from "./page.js";
import { VideoPool } from "./video-pool.js";

/** @import { Texture } from "three" */
/** @import { Downloads } from "./downloads.js" */
/** @import { Part } from "./loader.js" */
/** @import { Site } from "./site.js" */
/** @import { Stage } from "./stage.js" */

const printsOf = (/** @type {Site} */ site) => (site.tracker?.setup.prints || []).map(({ name }) => name);

/**
 * Returns, for each object, whether the scene waits for its shape. A print's own load while the visitor scans.
 * @param {Site} site
 * @param {Set<string>} inView The anchors that are in view already, during an edit.
 */
export function firstObjects(site, inView = new Set()) {
  const residency = new Residency(new Timeline(site.scene), printsOf(site));
  residency.update(inView, 0);
  return residency.ranks.map((rank, index) => rank < AWAY || !residency.homes[index].length);
}

export class Media {
  /** @type {Clip[]} The videos, by the number of the player. */
  clips = [];
  /** @type {number[][]} The indices of the objects that show each of the clips. */
  users = [];
  /** @type {Map<string, Promise<Texture>>} The pictures, by address. */
  textures = new Map();
  /** @type {Residency | undefined} */
  residency;
  pool = new VideoPool();
  isHeld = false;
  downloads;
  mixer;
  loader;

  /** @param {Downloads} downloads */
  constructor(downloads) {
    this.downloads = downloads;
    this.mixer = new Mixer(downloads);
    this.loader = new Loader(downloads, []);
  }

  /** Whether the browser refuses to play a clip without a tap. */
  get isBlocked() {
    return this.clips.some((clip) => clip.isBlocked);
  }

  /** @param {string} path */
  url(path) {
    return this.downloads.url(path);
  }

  /** @param {string} path */
  texture(path) {
    const address = this.downloads.address(path);
    /** @type {Promise<Texture>} */
    const texture = this.textures.get(address) || this.url(path).then((url) => new THREE.TextureLoader().loadAsync(url)).then(
      (loaded) => Object.assign(loaded, { flipY: false, anisotropy: 8 }),
      (error) => {
        if (this.textures.get(address) === texture) this.textures.delete(address);
        if (error instanceof PageError) throw error;
        this.downloads.forget(address);
        throw new PageError("failed", `${path} is not a picture`);
      },
    );
    this.textures.set(address, texture);
    return texture;
  }

  /**
   * Takes on a new stage. Clips, sounds and pictures that have not changed are kept.
   * @param {Stage} stage
   * @param {boolean} isHeld Whether the scene stays at one time. Even a large clip is then downloaded whole.
   * @param {Part[]} targets The prints', which load before all that is out of view.
   */
  use({ site, timeline, parts }, isHeld, targets) {
    const { downloads, mixer, pool, clips: spare } = this;
    const { objects } = site.scene;
    const residency = new Residency(timeline, printsOf(site));
    residency.turnTo(this.residency?.focus || []);
    [this.residency, this.isHeld] = [residency, isHeld];
    downloads.prune(site.files);
    this.clips = site.clips.map((path) => {
      const place = spare.findIndex(({ address }) => address === downloads.address(path));
      return place < 0 ? new Clip(downloads, pool, path) : spare.splice(place, 1)[0];
    });
    spare.forEach((clip) => clip.close());
    pool.resize(Math.min(residency.mostVideos, this.clips.length));
    this.users = this.clips.map(() => []);
    objects.forEach(({ player }, index) => this.users[player ?? -1]?.push(index));
    mixer.use(timeline);
    /** @type {Part[]} */
    const played = [
      ...mixer.voices.map((voice) => ({
        users: [voice.index], paths: [voice.path], load: () => mixer.load(voice), isLoaded: () => mixer.buffers.has(voice.address),
        release: (/** @type {Set<string>} */ kept) => mixer.release(voice, kept.has(voice.path)),
      })),
      ...this.clips.map((clip, number) => ({
        users: this.users[number], paths: [clip.path], load: () => clip.load(isHeld), isLoaded: () => clip.isLoaded, release: () => clip.release(),
      })),
    ];
    this.loader = new Loader(downloads, [...parts, ...played.sort((a, b) => a.users[0] - b.users[0]), ...targets]);
  }

  /**
   * Goes on loading, with what is in view first, and frees what is far from view.
   * @param {Stage} stage
   */
  load({ timeline, inView }) {
    const { downloads, clips } = this;
    const residency = /** @type {Residency} */ (this.residency);
    residency.update(inView, performance.now() / 1000);
    const { ranks, nearest, videos } = residency;
    this.loader.step(({ users, isShape, print }) => {
      const rank = print ? AWAY + nearest.indexOf(print) : Math.min(...users.map((index) => ranks[index]));
      if (rank === Infinity) return rank;
      if (this.isHeld || (isShape ? rank < AWAY : rank === DUE && timeline.clocks.running[timeline.scene.objects[users[0]].clock])) return NOW;
      // Shapes come before clips, since they are small and let a print show at once.
      return rank / (rank + 1) + (print || rank < AWAY ? SOON : (isShape && LATER) || LAST);
    });
    for (const [address, texture] of this.textures) {
      if (!downloads.jobs.has(address) && this.textures.delete(address)) texture.then((each) => each.dispose(), () => {});
    }
    // Decoders are given back before any is taken, so that there are never too many.
    clips.forEach((clip, number) => videos.has(number) || clip.close());
    clips.forEach((clip, number) => videos.has(number) && clip.isLoaded && !clip.video && clip.open());
  }

  /**
   * Returns whether the clocks have to wait for a clip or a sound that is due. They never wait for one that has failed.
   * @param {Stage} stage
   */
  isLate({ timeline }) {
    const isDue = (/** @type {number} */ index) => this.residency?.ranks[index] === DUE && timeline.clip(index).plays;
    return this.loader.awaited.some(({ users, isShape }) => !isShape && users.some(isDue))
      || this.clips.some((clip, number) => clip.isLate && this.users[number].some(isDue));
  }

  /**
   * @param {Timeline} timeline
   * @param {boolean} isWaiting Whether the clocks are waiting.
   */
  follow(timeline, isWaiting) {
    this.clips.forEach((clip, number) => clip.video && clip.follow(timeline.clip(this.users[number][0]), isWaiting));
    this.mixer.follow(timeline, isWaiting);
  }

  /**
   * Sends each open clip to its frame for the timeline's time, and returns whether all are there.
   * @param {Timeline} timeline
   */
  hold(timeline) {
    return this.clips.map((clip, number) => clip.hold(timeline.clip(this.users[number][0]).time)).every(Boolean);
  }

  /**
   * Waits until a scene that is held has all that it needs, and fails if a part does.
   * @param {Stage} stage
   */
  async settle(stage) {
    for (; ; await sleep(0.02)) {
      this.load(stage);
      const { failed: [task], awaited } = this.loader;
      if (task) throw task.error || new PageError("failed", `${task.paths[0]} does not play`);
      if (this.hold(stage.timeline) && !awaited.length) return;
    }
  }

  /** Plays the videos whose autoplay was refused. Each would need its own tap otherwise, and those that are not due pause again. */
  unblock() {
    this.pool.unlock();
    if (this.isBlocked) this.clips.forEach((clip) => clip.play());
  }
}
