// Draws the meshes of a model or box with the desktop's own shader, in place of XR-Frame's.

/** @import { GLTF, Material, Scene } from "XrFrame" */
/**
 * @typedef {object} MaterialData A material on one layout of vertices.
 * @property {number} material
 * @property {string} effect
 * @property {Record<string, number[]>} uniforms
 * @property {Record<string, string>} maps The loader's name for each of the shader's textures.
 * @property {boolean} blends
 * @property {boolean} glass Whether its effect has several passes, with render states of their own.
 */
/**
 * The data that export/xr_frame/solids.py writes for one solid.
 * @typedef {object} SolidData
 * @property {boolean} occluder
 * @property {boolean} shadow Whether it is drawn into the shadow map.
 * @property {number} queue Its render queue while it is see-through.
 * @property {MaterialData[]} kinds
 * @property {Record<string, number[]>} nodes The kind of each primitive, by its node's name.
 */

const xr = wx.getXrFrameSystem();

const QUEUES = { occluder: 1, opaque: 1000 };

export class Solid {
  /**
   * Copies of a model share the loader's materials, so each gets new ones of its own.
   * @param {Scene} scene
   * @param {GLTF} gltf
   * @param {SolidData} data
   */
  constructor(scene, gltf, data) {
    this.data = data;
    this.opacity = -1;
    /** @type {Material[]} The materials, by kind. */
    this.materials = [];
    for (const [name, kinds] of Object.entries(data.nodes)) {
      gltf.getPrimitivesByNodeName(name).forEach((mesh, place) => {
        const kind = kinds[place];
        this.materials[kind] = this.materials[kind] || this.make(scene, mesh.material, data.kinds[kind]);
        mesh.material = this.materials[kind];
      });
    }
  }

  /**
   * Returns our material in place of one that the loader made.
   * @param {Scene} scene
   * @param {Material} loaded
   * @param {MaterialData} kind
   */
  make(scene, loaded, { effect, uniforms, maps }) {
    const material = scene.createMaterial(scene.assets.getAsset("effect", effect));
    for (const [key, value] of Object.entries(uniforms)) material.setVector(key, xr.Vector4.createFromArray(value));
    for (const [key, name] of Object.entries(maps)) material.setTexture(key, loaded.getTexture(name));
    if (this.data.occluder) material.setRenderState("colorWrite", 0);
    return material;
  }

  /** @param {number} opacity */
  fade(opacity) {
    if (opacity === this.opacity) return;
    this.opacity = opacity;
    const { occluder, shadow, kinds, queue } = this.data;
    this.materials.forEach((material, kind) => {
      const isClear = !occluder && !shadow && (opacity < 1 || kinds[kind].blends);
      material.setFloat("u_opacity", opacity);
      if (!kinds[kind].glass) material.setRenderStates({ blendOn: isClear, depthWrite: !isClear });
      material.renderQueue = isClear ? queue : QUEUES[occluder ? "occluder" : "opaque"];
    });
  }
}
