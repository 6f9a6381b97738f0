// Gives the meshes of the texts that show counters their sizes and pictures.
import { ScoreTextures } from "../../../templates/scores.js";

/** @import { Element, Scene, Texture } from "XrFrame" */
/** @import { Scores } from "../../../templates/scores.js" */

const xr = wx.getXrFrameSystem();

/** @extends {ScoreTextures<Texture>} */
export class ScoreMeshes extends ScoreTextures {
  /**
   * @param {Scene} scene
   * @param {Scores} scores
   */
  constructor(scene, scores) {
    // Each picture gets a new texture, since `update` leaves the mipmaps of the old one.
    super(scores, (bytes, width, height) => scene.createTexture({
      source: [bytes],
      width,
      height,
      pixelFormat: xr.ETextureFormat.RGBA8,
      magFilter: xr.EFilterMode.LINEAR,
      minFilter: xr.EFilterMode.LINEAR_MIPMAP_LINEAR,
      wrapU: xr.EWrapMode.CLAMP_TO_EDGE,
      wrapV: xr.EWrapMode.CLAMP_TO_EDGE,
      generateMipmaps: true,
      anisoLevel: 8,
    }), (texture) => texture.destroy());
  }

  /**
   * @param {Element} shape
   * @param {number} number The text's.
   */
  dress(shape, number) {
    const [{ size, sides, texture }, { material }] = [this.use(number), shape.getComponent(xr.Mesh)];
    shape.getComponent(xr.Transform).scale.setValue(size[0], 1, size[1]);
    material.setTexture("u_videoMap", texture);
    material.setVector("u_frameSize", xr.Vector2.createFromArray(sides));
  }
}
