// Makes the three.js objects of quads, and sorts them.
import { LOW } from "../../templates/shadow-map.js";
import { drawOrder } from "./draw-order.js";
import { THREE } from "./libraries.js";
import { coverUniforms } from "./people/cover.js";

/** @import { Camera, Group, IUniform, Material, Matrix4, Object3D, ShaderMaterialParameters, SkinnedMesh, Texture } from "three" */
/** @import { Patch } from "../../templates/shadow-map.js" */
/** @import { EffectData, QuadData, RenderStates } from "./site.js" */
/**
 * `poster` is the picture that stands in for its clip, and `textures` are those that it alone has.
 * @typedef {Group & { userData: { uniforms: Record<string, IUniform>, queue: number, videoKey: string | null, camera?: Camera, poster?: Texture, textures: Texture[] } }} Quad
 */
/**
 * A ground's shadows on its rugs. Its quad has the ground's space.
 * @typedef {{ quad: Quad, hair: number, lifted: Patch["lifted"], rectangle: number[], anchor?: string }} SortedPatch
 */
/** @typedef {{ texture(path: string): Promise<Texture>, url(path: string): Promise<string> }} Files */

/** @type {Record<string, number[]>} */
const NAMED_TEXTURES = { black: [0, 0, 0, 255], transparent: [0, 0, 0, 0], red: [255, 0, 0, 255],
  green: [0, 255, 0, 255], blue: [0, 0, 255, 255], yellow: [255, 255, 0, 255], normal: [128, 128, 255, 255] };

/** Returns XR-Frame's plane: in XZ, with UV (0, 0) at the picture's top left. */
function planeGeometry() {
  const geometry = new THREE.PlaneGeometry(1, 1).rotateX(-Math.PI / 2);
  geometry.setAttribute("a_position", geometry.attributes.position);
  geometry.setAttribute("a_normal", geometry.attributes.normal);
  geometry.setAttribute("a_texCoord", new THREE.Float32BufferAttribute([0, 0, 1, 0, 0, 1, 1, 1], 2));
  geometry.setAttribute("a_tangent", new THREE.Float32BufferAttribute(Array(4).fill([1, 0, 0, 1]).flat(), 4));
  return geometry;
}

/**
 * Translates XR-Frame's render states into a material's parameters.
 * @param {RenderStates} states
 * @returns {ShaderMaterialParameters}
 */
function threeStates(states) {
  const pascal = (/** @type {string} */ name) => name.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
  const constant = (/** @type {string} */ name, /** @type {string} */ kind) => Reflect.get(THREE, pascal(name) + kind);
  /** @type {Record<string, string>} */
  const tests = { LEQUAL: "LESS_EQUAL", GEQUAL: "GREATER_EQUAL", NOTEQUAL: "NOT_EQUAL" };
  const sides = { FRONT: THREE.FrontSide, BACK: THREE.BackSide, NONE: THREE.DoubleSide };
  return {
    transparent: true,
    forceSinglePass: true,
    blending: states.blendOn ? THREE.CustomBlending : THREE.NoBlending,
    blendEquation: constant(states.blendFunc.replace("FUNC_", ""), "Equation"),
    blendSrc: constant(states.blendSrc, "Factor"),
    blendDst: constant(states.blendDst, "Factor"),
    blendSrcAlpha: constant(states.blendSrcAlpha, "Factor"),
    blendDstAlpha: constant(states.blendDstAlpha, "Factor"),
    side: sides[states.cullOn ? states.cullFace : "NONE"],
    depthWrite: states.depthWrite,
    depthTest: states.depthTestOn,
    depthFunc: constant(tests[states.depthTestComp] || states.depthTestComp, "Depth"),
    colorWrite: states.colorWrite > 0,
  };
}

/**
 * Returns a material's shaders, rewritten as GLSL ES 3.00 if they use derivatives or explicit mipmap levels, which WebGL 2 has only there.
 * @param {string} vertex
 * @param {string} fragment
 */
function threeShaders(vertex, fragment) {
  if (!/\b(dFd[xy]|fwidth|texture2DLodEXT)\b/.test(fragment)) return { vertexShader: vertex, fragmentShader: fragment };
  /** @type {(text: string, varying: string) => string} */
  const lift = (text, varying) => text.replace(/^\s*#\s*extension.*$/gm, "").replace(/\btexture\b/g, "texture_es")
    .replace(/\battribute\b/g, "in").replace(/\bvarying\b/g, varying).replace(/\btexture2D(Lod)?(EXT)?\b/g, "texture$1")
    .replace(/\bgl_FragColor\b|\bgl_FragData\s*\[\s*0\s*\]/g, "es_FragColor");
  const head = "#define ES_DERIVATIVES 1\nout highp vec4 es_FragColor;\n";
  const fragmentShader = head + lift(fragment, "in").replaceAll("GL_OES_standard_derivatives", "ES_DERIVATIVES");
  return { glslVersion: THREE.GLSL3, vertexShader: lift(vertex, "out"), fragmentShader };
}

/**
 * Returns a group with one mesh for each pass of the effect.
 * @param {QuadData} shape
 * @param {EffectData} effect
 * @param {Files} files
 * @returns {Promise<Quad>}
 */
export async function makeQuad(shape, effect, files) {
  const values = { ...effect.uniforms, ...shape.uniforms, u_gameTime: [0] };
  /** @type {Record<string, IUniform>} */
  const uniforms = coverUniforms(shape.mask, false);
  for (const [key, value] of Object.entries(values)) uniforms[key] = { value: value.length > 1 ? value : value[0] };
  for (const key of ["u_world", "u_view", "u_projection", "u_vp", "u_viewInverse"]) uniforms[key] = { value: new THREE.Matrix4() };
  for (const [key, name] of Object.entries(effect.images)) {
    const plain = () => Object.assign(new THREE.DataTexture(new Uint8Array(NAMED_TEXTURES[name] || [255, 255, 255, 255])), { needsUpdate: true });
    uniforms[key] = { value: shape.textures[key] ? await files.texture(shape.textures[key]) : plain() };
  }
  const textures = Object.keys(effect.images).filter((key) => !shape.textures[key]).map((key) => uniforms[key].value);
  const poster = uniforms[shape.videoKey ?? ""]?.value;
  const quad = Object.assign(new THREE.Group(), { userData: { uniforms, queue: effect.queue, videoKey: shape.videoKey, poster, textures } });
  quad.rotation.x = Math.PI / 2;
  quad.scale.set(shape.size[0], 1, shape.size[1]);
  for (const { vertex, fragment, states } of effect.passes) {
    const material = new THREE.RawShaderMaterial({ uniforms, ...threeShaders(vertex, fragment), ...threeStates(states) });
    const mesh = new THREE.Mesh(planeGeometry(), material);
    mesh.frustumCulled = false;
    mesh.onBeforeRender = (_renderer, _scene, worldCamera) => {
      const camera = /** @type {Quad} */ (quad).userData.camera || worldCamera;
      uniforms.u_world.value.copy(mesh.matrixWorld);
      uniforms.u_view.value.copy(camera.matrixWorldInverse);
      uniforms.u_viewInverse.value.copy(camera.matrixWorld);
      uniforms.u_projection.value.copy(camera.projectionMatrix);
      uniforms.u_vp.value.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    };
    quad.add(mesh);
  }
  return quad;
}

/**
 * Frees what the GPU holds for the quads and solids in a tree.
 * @param {Object3D} root
 */
export function dispose(root) {
  root.traverse((node) => {
    const { geometry, material, skeleton } = /** @type {Partial<SkinnedMesh> & { material?: Material }} */ (node);
    const textures = Array.isArray(node.userData.textures) ? node.userData.textures : [];
    [geometry, material, skeleton, ...textures].forEach((each) => each?.dispose?.());
  });
}

/**
 * Moves a quad's corners into a patch's plane if it lies on that, and returns its height there, or else nothing.
 * @param {number[][]} corners
 * @param {Matrix4} ground From the patch's ground to the eye.
 * @param {SortedPatch} patch
 */
function layOn(corners, ground, { hair, lifted }) {
  const toGround = ground.clone().invert();
  const own = corners.map((corner) => new THREE.Vector3(...corner).applyMatrix4(toGround));
  const highest = Math.min(hair, LOW * Math.max(own[0].distanceTo(own[1]), own[1].distanceTo(own[2])));
  if (own.some(({ z }) => Math.abs(z) > highest)) return undefined;
  const { min, max } = new THREE.Box3().setFromPoints(own);
  // A lifted caster is over its own shadow, and so is what lies on it.
  if (lifted.some(({ low, high, top }) => {
    const isSmaller = (max.x - min.x) * (max.y - min.y) <= 1.001 * (high[0] - low[0]) * (high[1] - low[1]);
    return min.x < high[0] && low[0] < max.x && min.y < high[1] && low[1] < max.y && max.z >= (isSmaller ? 0.999 : 1.001) * top;
  })) return undefined;
  own.forEach((point, at) => { corners[at] = point.setZ(0).applyMatrix4(ground).toArray(); });
  return Math.round((5000 * (min.z + max.z)) / hair);
}

/**
 * Sets the render order of each mesh, by its queue, its quad's depth and its pass.
 * Shadows go over what lies on their ground, as in model/geometry/shadow_order.py.
 * @param {Quad[]} quads
 * @param {(string | undefined)[]} anchors Each quad's.
 * @param {SortedPatch[]} patches
 * @param {Matrix4} toEye
 */
export function sortQuads(quads, anchors, patches, toEye) {
  const seen = new THREE.Matrix4();
  const layers = quads.map((quad) => {
    const m = seen.multiplyMatrices(toEye, quad.matrixWorld).elements;
    const at = (/** @type {number} */ x, /** @type {number} */ z) => [m[12] + x * m[0] + z * m[8], m[13] + x * m[1] + z * m[9], m[14] + x * m[2] + z * m[10]];
    return { quad, height: 0, liesOn: new Set(), corners: [at(-0.5, -0.5), at(0.5, -0.5), at(0.5, 0.5), at(-0.5, 0.5)] };
  });
  for (const patch of patches) {
    const { quad, rectangle: [x, y, width, height], anchor } = patch;
    seen.multiplyMatrices(toEye, quad.matrixWorld);
    layers.filter((_, at) => at < anchors.length && anchors[at] === anchor).forEach((layer) => {
      const lift = layOn(layer.corners, seen, patch);
      if (lift !== undefined) layer.liesOn.add(quad);
      layer.height += lift || 0;
    });
    // Of two quads that cross, the larger decides the order, which must be the ground.
    const side = Math.max(width, height, ...quads.map(({ matrixWorld }) => matrixWorld.getMaxScaleOnAxis()));
    const corners = [[-1, 1], [1, 1], [1, -1], [-1, -1]]
      .map(([across, up]) => new THREE.Vector3(x + width / 2 + across * side, y + height / 2 + up * side, 0).applyMatrix4(seen).toArray());
    layers.push({ quad, height: 1e6, liesOn: new Set([quad]), corners });
  }
  layers.sort((a, b) => a.height - b.height);
  const order = drawOrder(layers.map(({ corners }) => corners)).map((index) => layers[index]);
  for (const { quad } of patches) {
    // A whole quad that dips into the ground may have come between a rug and its shadows, which would darken it.
    const first = order.findIndex(({ liesOn }) => liesOn.has(quad));
    const between = order.slice(first, order.findIndex((layer) => layer.quad === quad) + 1);
    order.splice(first, between.length, ...between.filter(({ liesOn }) => liesOn.has(quad)), ...between.filter(({ liesOn }) => !liesOn.has(quad)));
  }
  order.forEach(({ quad: { userData: { queue }, children } }, place) => {
    // Below 2500, XR-Frame draws near to far.
    const rank = queue < 2500 ? layers.length - place : place;
    children.forEach((mesh, pass) => { mesh.renderOrder = queue * 1e5 + rank * 10 + pass; });
  });
}
