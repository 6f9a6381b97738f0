// Keeps the texts that show counters up to date: their sizes, and the textures of those that can be seen.
import { layOutText } from "./text-layout.js";
import { paintText } from "./text-painting.js";

/** @import { Label, ScoreData } from "./text-layout.js" */
/** @import { GlyphData } from "./text-painting.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{ texts: ScoreData[], glyphs: GlyphData[] }} ScoresData */

const LARGEST_TEXTURE = 2048;
// A side is rounded up unless it would gain less than this factor, as in export/text_sizes.py.
const TOLERANCE = 1.15;

/** The layouts of a scene's texts, at the counters' present values. An `index` is that of an object. */
export class Scores {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.data = timeline.scene.scores || { texts: [], glyphs: [] };
    /** @type {{ values: string, label: Label }[]} By the number of the text. */
    this.labels = [];
  }

  /**
   * Returns a text's layout, which is the same object until one of its counters changes.
   * @param {number} number
   */
  label(number) {
    const [text, { counters }] = [this.data.texts[number], this.timeline];
    const values = text.counters.map((name) => counters.get(name)).join();
    if (!this.labels[number] || this.labels[number].values !== values) {
      this.labels[number] = { values, label: layOutText(text, this.data.glyphs, counters) };
    }
    return this.labels[number].label;
  }

  /**
   * Returns how many times as wide, as high and as deep as in the scene's data an object's shape is now.
   * @param {number} index
   */
  stretch(index) {
    const { score } = this.timeline.scene.objects[index];
    return score === undefined ? [1, 1, 1] : [...this.label(score).size.map((side, axis) => side / this.data.texts[score].size[axis]), 1];
  }
}

/**
 * The textures of the texts that are showing. A text shares one with its shadow.
 * @template Texture
 */
export class ScoreTextures {
  /**
   * @param {Scores} scores
   * @param {(bytes: Uint8Array, width: number, height: number) => Texture} upload
   * @param {(texture: Texture) => void} free
   */
  constructor(scores, upload, free) {
    this.scores = scores;
    this.upload = upload;
    this.free = free;
    /** @type {Map<Label, { size: number[], sides: number[], texture: Texture, isUsed: boolean }>} */
    this.painted = new Map();
  }

  /**
   * Returns a text's size in metres, its texture, and that texture's sides.
   * @param {number} number
   */
  use(number) {
    const label = this.scores.label(number);
    const painted = this.painted.get(label) || this.paint(label, number);
    this.painted.set(label, painted);
    painted.isUsed = true;
    return painted;
  }

  /**
   * @param {Label} label
   * @param {number} number
   */
  paint(label, number) {
    const { texts: { [number]: { size, pixels, colours } }, glyphs } = this.scores.data;
    // XR-Frame makes mipmaps only for powers of two.
    const needed = label.size.map((side, axis) => Math.max((pixels[axis] * side) / size[axis] / TOLERANCE, 1));
    const sides = needed.map((side) => Math.min(2 ** Math.ceil(Math.log2(side)), LARGEST_TEXTURE));
    return { size: label.size, sides, texture: this.upload(paintText(label, colours, glyphs, sides), sides[0], sides[1]), isUsed: true };
  }

  /** Frees the textures that have not been used since the last call. */
  sweep() {
    this.painted.forEach((painted, label) => {
      if (!painted.isUsed && this.painted.delete(label)) this.free(painted.texture);
      painted.isUsed = false;
    });
  }

  close() {
    this.painted.forEach(({ texture }) => this.free(texture));
    this.painted.clear();
  }
}
