// Draws the casters into the shadow map, and the map's tiles on their grounds, as render/drawers/shadows.py does.
import { layOut } from "../../templates/shadow-map.js";
import { THREE } from "./libraries.js";
import { coverUniforms } from "./people/cover.js";
import { makeQuad } from "./shapes.js";

/** @import { IUniform, Matrix4, Object3D, WebGLRenderer } from "three" */
/** @import { ShadowData } from "../../templates/shadow-map.js" */
/** @import { Files, Quad, SortedPatch } from "./shapes.js" */
/** @import { Site } from "./site.js" */
/** @import { Piece } from "./solids.js" */

const AFTER_OCCLUDERS = -0.5;

export class Shadows {
  /** The casters, which rest at the origin, since their uniforms place them. */
  casters = new THREE.Scene();
  /** The parent of the patches. */
  root = new THREE.Group();
  camera = new THREE.Camera();
  /** @type {Map<number, { shape: Object3D, uniforms: Record<string, IUniform> }>} By the index of the object. */
  shapes = new Map();
  /** @type {Quad[]} */
  steps = [];
  /** @type {Quad[][]} By ground, the one that is drawn before all objects, and the one over its rugs. */
  patches = [];
  data;
  indices;
  site;
  targets;
  ready;

  /**
   * @param {Site} site
   * @param {ShadowData} data
   * @param {Files} files
   */
  constructor(site, data, files) {
    this.site = site;
    this.data = data;
    this.indices = new Set(data.grounds.flatMap(({ casters }) => casters.map(({ index }) => index)));
    const samples = site.shadowShaders ? 4 : 0;
    this.targets = [data, ...data.steps].map(({ side }, place) => new THREE.WebGLRenderTarget(side, side, { depthBuffer: false, samples: place ? 0 : samples }));
    this.ready = this.load(files);
  }

  /** @param {Files} files */
  async load(files) {
    const { site, data, targets } = this;
    /** @type {(effect: string, own: number, source: number, uniforms: Record<string, number[]>) => Promise<Quad>} */
    const make = async (effect, own, source, uniforms) => {
      const quad = await makeQuad({ effect, size: [1, 1], uniforms, videoKey: null, textures: {}, mask: null }, site.effects[effect], files);
      Object.assign(quad.userData.uniforms, { u_own: { value: targets[own].texture }, u_source: { value: targets[source].texture } });
      return Object.assign(quad, { matrixAutoUpdate: false });
    };
    this.steps = await Promise.all(data.steps.map(({ effect, own, step }, place) => make(effect, own, place, { u_step: step })));
    this.patches = await Promise.all(data.grounds.map(({ effect, casters }) => Promise.all([0, 1].map(async (onRugs) => {
      const patch = await make(effect, 0, data.steps.length, { u_onRugs: [onRugs] });
      if (!onRugs) {
        // three.js draws all that is transparent after the solids, and blends this one all the same.
        const [mesh] = /** @type {Piece[]} */ (patch.children);
        [mesh.material.transparent, mesh.renderOrder] = [false, AFTER_OCCLUDERS];
      }
      const mask = casters.map(({ index }) => site.nodes[index].shape?.mask).find(Boolean);
      Object.assign(patch.userData.uniforms, coverUniforms(mask || null, true));
      this.root.add(Object.assign(patch, { visible: false }));
      return patch;
    }))));
  }

  /**
   * Returns whether an object is a shadow.
   * @param {number} index
   */
  has(index) {
    return this.indices.has(index);
  }

  /**
   * Takes the shape of an object that is a shadow.
   * @param {number} index
   * @param {Object3D} shape
   */
  add(index, shape) {
    shape.scale.set(1, 1, 1);
    const uniforms = { u_toMap: { value: [] }, u_cast: { value: [] }, u_within: { value: [0, 0, this.data.side, this.data.side] } };
    /** @type {Piece[]} */ (shape.getObjectsByProperty("isMesh", true)).forEach((mesh, pass) => {
      Object.assign(mesh.material.uniforms, uniforms);
      Object.assign(mesh, { frustumCulled: false, renderOrder: 2 * index + pass });
      if (!(mesh.material instanceof THREE.RawShaderMaterial)) {
        Object.assign(mesh.material, { blending: THREE.CustomBlending, blendEquation: THREE.MaxEquation, side: THREE.DoubleSide, forceSinglePass: true });
      }
    });
    this.casters.add(shape);
    this.shapes.set(index, { shape, uniforms });
  }

  /**
   * Places the casters and the patches, and returns those that show on rugs.
   * @param {(index: number) => number} darknessOf
   * @param {(index: number) => Matrix4} worldOf
   * @param {(index: number) => Matrix4} originOf Gives the matrix from an object's anchor to the world.
   * @returns {SortedPatch[]}
   */
  update(darknessOf, worldOf, originOf) {
    const poseOf = (/** @type {number} */ index) => originOf(index).clone().invert().multiply(worldOf(index)).elements;
    const laid = layOut(this.data, (index) => (this.has(index) && !this.shapes.has(index) ? 0 : darknessOf(index)), poseOf);
    this.patches.flat().forEach((patch) => { patch.visible = false; });
    this.shapes.forEach(({ shape }) => { shape.visible = false; });
    return laid.flatMap(({ ground, lifted, uniforms, hasRugs, casts }) => {
      for (const [index, values] of casts) {
        const cast = this.shapes.get(index);
        if (!cast) continue;
        cast.shape.visible = true;
        for (const [key, value] of Object.entries(values)) cast.uniforms[key].value = value;
      }
      const [[under, over], { matrix, hair, casters: [{ index }] }] = [this.patches[ground], this.data.grounds[ground]];
      [under.visible, over.visible] = [true, hasRugs];
      for (const quad of [under, over]) {
        quad.matrix.fromArray(matrix).premultiply(originOf(index));
        for (const [key, value] of Object.entries(uniforms)) quad.userData.uniforms[key].value = value;
      }
      return hasRugs ? [{ quad: over, hair, lifted, rectangle: uniforms.u_patch, anchor: this.site.scene.objects[index].anchor }] : [];
    });
  }

  /** @param {WebGLRenderer} renderer */
  draw(renderer) {
    if (!this.patches.some(([{ visible }]) => visible)) return;
    // WebXR has a target of its own, and would put its camera in place of ours.
    const [screen, isXr] = [renderer.getRenderTarget(), renderer.xr.enabled];
    renderer.xr.enabled = false;
    renderer.setClearColor("black", 0);
    [this.casters, ...this.steps].forEach((scene, place) => {
      renderer.setRenderTarget(this.targets[place]);
      renderer.render(scene, this.camera);
    });
    renderer.xr.enabled = isXr;
    renderer.setRenderTarget(screen);
  }

  /** Frees the targets, and returns all that holds its meshes. */
  close() {
    this.targets.forEach((target) => target.dispose());
    return [this.casters, ...this.steps];
  }
}
