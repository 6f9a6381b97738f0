// Makes the three.js objects of models and boxes, and draws them with the desktop's own shader.
import { THREE } from "./libraries.js";
import { coverUniforms } from "./people/cover.js";

/** @import { AnimationMixer, Box3, BufferGeometry, Group, IUniform, Material, Matrix4, Mesh, ShaderMaterial, Side, Texture, Vector3 } from "three" */
/** @import { Files, Quad, SortedPatch } from "./shapes.js" */
/** @import { Shaders, SolidData } from "./site.js" */
/**
 * @typedef {Mesh<BufferGeometry, ShaderMaterial>} Piece
 * @typedef {{ shared: Record<string, IUniform>, parts: Piece[], textures: Texture[], mixer?: AnimationMixer }} SolidState
 * @typedef {Group & { userData: SolidState }} Solid
 */

// Where three.js's loader leaves each of the shader's textures.
const SOLID_MAPS = { u_baseColorMap: "map", u_emissiveMap: "emissiveMap", u_normalMap: "normalMap",
  u_metallicRoughnessMap: "roughnessMap", u_occlusionMap: "aoMap", u_transmissionMap: "transmissionMap" };
const SOLID_ATTRIBUTES = { USE_UV1: "uv1", USE_UV2: "uv2", USE_UV3: "uv3", USE_TANGENT: "tangent", MORE_JOINTS: "joints_1" };
// These are the values of GlassPass in material.py.
const GLASS = { depth: 1, tint: 2, fill: 3, shine: 4 };

/**
 * Returns our material in place of one that the loader made.
 * @param {Material} loaded
 * @param {BufferGeometry} geometry
 * @param {SolidData} shape
 * @param {Record<string, IUniform>} shared The uniforms of the whole solid.
 * @param {Shaders} shaders
 */
function solidMaterial(loaded, geometry, shape, shared, shaders) {
  const own = shape.materials[Number(loaded.name.replace("material-", ""))];
  /** @type {Record<string, IUniform>} */
  const uniforms = { ...shared, u_pass: { value: GLASS.shine }, ...coverUniforms(shape.mask, true) };
  for (const [key, value] of Object.entries(own.uniforms)) uniforms[key] = { value };
  for (const [key, name] of Object.entries(SOLID_MAPS)) {
    // The shader decodes sRGB itself.
    if (Reflect.get(loaded, name)) uniforms[key] = { value: Object.assign(Reflect.get(loaded, name), { colorSpace: THREE.NoColorSpace }) };
  }
  const defines = { ...own.defines };
  if (shape.mask) defines.BEHIND = 1;
  for (const [key, name] of Object.entries(SOLID_ATTRIBUTES)) if (geometry.attributes[name]) defines[key] = 1;
  return new THREE.ShaderMaterial({
    ...shaders,
    uniforms,
    defines,
    vertexColors: loaded.vertexColors,
    side: shape.occluder ? THREE.DoubleSide : loaded.side,
    colorWrite: !shape.occluder,
    // The edge of a person is soft on an opaque solid too.
    ...(shape.mask && { blending: THREE.CustomBlending, blendSrcAlpha: THREE.OneFactor }),
  });
}

/**
 * Returns a material for each draw of glass, in the order of `Material.glass_passes`.
 * @param {ShaderMaterial} material
 */
function glassPasses({ vertexShader, fragmentShader, uniforms, defines, vertexColors, side: own }) {
  const factors = { [GLASS.tint]: [THREE.ZeroFactor, THREE.SrcColorFactor], [GLASS.fill]: [THREE.OneMinusDstAlphaFactor, THREE.OneFactor] };
  const over = [THREE.OneFactor, THREE.OneMinusSrcAlphaFactor];
  /** @type {Side[]} */
  const sides = own === THREE.DoubleSide ? [THREE.BackSide, THREE.FrontSide] : [own];
  const passes = sides.flatMap((side) => [GLASS.tint, GLASS.fill, GLASS.shine].map((pass) => ({ pass, side })));
  if (defines.GLASS_DEPTH) passes.unshift({ pass: GLASS.depth, side: own });
  return passes.map(({ pass, side }) => {
    const [blendSrc, blendDst] = factors[pass] || over;
    const made = new THREE.ShaderMaterial({ vertexShader, fragmentShader, defines, vertexColors, side, transparent: true,
      uniforms: { ...uniforms, u_pass: { value: pass } }, depthWrite: pass === GLASS.depth, blending: THREE.CustomBlending });
    return Object.assign(made, { blendSrc, blendDst, blendSrcAlpha: over[0], blendDstAlpha: over[1] });
  });
}

/**
 * Returns a mesh's twins, one for each of these materials. They share its geometry, skeleton and morph weights.
 * @param {Mesh} mesh
 * @param {ShaderMaterial[]} materials
 */
function twinsOf(mesh, materials) {
  return materials.map((material) => {
    const twin = Object.assign(mesh.clone(false), { name: "", material, morphTargetInfluences: mesh.morphTargetInfluences });
    new THREE.Matrix4().decompose(twin.position, twin.quaternion, twin.scale);
    return twin;
  });
}

/**
 * @param {SolidData} shape
 * @param {string | undefined} animation The name of the one that it plays.
 * @param {Shaders} shaders
 * @param {Files} files
 * @returns {Promise<Solid>}
 */
export async function makeSolid(shape, animation, shaders, files) {
  const gltf = await new THREE.GLTFLoader().loadAsync(await files.url(shape.model));
  const values = Object.entries({ ...shape.uniforms, u_opacity: [1], u_toLight: new THREE.Matrix4().elements });
  /** @type {SolidState} */
  const state = { shared: Object.fromEntries(values.map(([key, value]) => [key, { value: value.length > 1 ? value : value[0] }])), parts: [], textures: [] };
  const solid = Object.assign(new THREE.Group().add(gltf.scene), { userData: state });
  solid.scale.fromArray(shape.scale);
  const clip = gltf.animations.find(({ name }) => name === animation);
  if (clip) {
    state.mixer = new THREE.AnimationMixer(gltf.scene);
    state.mixer.clipAction(clip).play();
  }
  /** @type {Map<string, ShaderMaterial[]>} */
  const made = new Map();
  /** @type {any[]} */
  const meshes = solid.getObjectsByProperty("isMesh", true);
  for (const mesh of meshes) {
    const key = `${mesh.material.uuid} ${Object.keys(mesh.geometry.attributes)}`;
    let materials = made.get(key);
    if (!materials) {
      const material = solidMaterial(mesh.material, mesh.geometry, shape, state.shared, shaders);
      made.set(key, (materials = material.defines.GLASS && !shape.occluder ? glassPasses(material) : [material]));
    }
    state.textures.push(...Object.values(SOLID_MAPS).map((name) => mesh.material[name]).filter(Boolean));
    mesh.material = materials[0];
    // A skinned mesh's bounds are those of its first pose.
    mesh.frustumCulled = !(mesh instanceof THREE.SkinnedMesh);
    if (shape.occluder) mesh.renderOrder = -1;
    else state.parts.push(mesh);
    for (const twin of (mesh.userData.twins = twinsOf(mesh, materials.slice(1)))) mesh.add(twin);
  }
  return solid;
}

/**
 * @param {Solid} solid
 * @param {number} opacity
 */
export function fadeSolid(solid, opacity) {
  solid.userData.shared.u_opacity.value = opacity;
  for (const { material } of solid.userData.parts) {
    if (material.defines.GLASS) continue;
    material.transparent = opacity < 1 || Boolean(material.defines.BLEND);
    material.depthWrite = !material.transparent;
  }
}

/**
 * Puts each see-through part after the last quad that is further away, and the shadows under it. Call it after sortQuads.
 * @param {Solid[]} solids
 * @param {Quad[]} quads
 * @param {SortedPatch[]} patches
 * @param {Matrix4} toEye
 */
export function sortSolids(solids, quads, patches, toEye) {
  const depthOf = (/** @type {Vector3} */ point) => -point.applyMatrix4(toEye).z;
  const middleOf = (/** @type {Piece} */ mesh) => mesh.localToWorld(/** @type {Box3} */ (mesh.geometry.boundingBox).getCenter(new THREE.Vector3()));
  const seen = quads.filter(({ userData }) => userData.queue === 2500)
    .map((quad) => ({ depth: depthOf(quad.getWorldPosition(new THREE.Vector3())), order: quad.children[0].renderOrder }));
  const parts = solids.flatMap(({ userData }) => userData.parts).filter(({ material }) => material.transparent)
    .map((mesh) => ({ mesh, depth: depthOf(middleOf(mesh)) }));
  parts.sort((a, b) => b.depth - a.depth).forEach(({ mesh, depth }, rank) => {
    const under = patches.filter(({ quad }) => quad.worldToLocal(middleOf(mesh)).z > 0).map(({ quad }) => quad.children[0].renderOrder);
    const after = Math.max(2500e5 - 10, ...under, ...seen.filter((quad) => quad.depth > depth).map(({ order }) => order));
    [mesh, ...mesh.userData.twins].forEach((each, pass, all) => {
      each.renderOrder = after + 9 + (rank + pass / all.length) / parts.length;
    });
  });
}
