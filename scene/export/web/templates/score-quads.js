// Gives the quads of the texts that show counters their sizes and pictures.
import { ScoreTextures } from "../../templates/scores.js";
import { THREE } from "./libraries.js";

/** @import { Texture } from "three" */
/** @import { Scores } from "../../templates/scores.js" */
/** @import { Quad } from "./shapes.js" */

/** @extends {ScoreTextures<Texture>} */
export class ScoreQuads extends ScoreTextures {
  /** @param {Scores} scores */
  constructor(scores) {
    const filters = { magFilter: THREE.LinearFilter, minFilter: THREE.LinearMipmapLinearFilter, generateMipmaps: true, anisotropy: 8 };
    super(scores, (bytes, width, height) => Object.assign(new THREE.DataTexture(bytes, width, height), filters, { needsUpdate: true }), (texture) => texture.dispose());
  }

  /**
   * @param {Quad} quad
   * @param {number} number The text's.
   */
  dress({ scale, userData: { uniforms } }, number) {
    const { size, sides, texture } = this.use(number);
    scale.set(size[0], 1, size[1]);
    [uniforms.u_videoMap.value, uniforms.u_frameSize.value] = [texture, sides];
  }
}
