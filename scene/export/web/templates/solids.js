// Makes the three.js objects of models and boxes, and draws them with the desktop's own shader.

// Where three.js's loader leaves each of the shader's textures.
const SOLID_MAPS = { u_baseColorMap: "map", u_emissiveMap: "emissiveMap", u_normalMap: "normalMap",
  u_metallicRoughnessMap: "roughnessMap", u_occlusionMap: "aoMap" };
const SOLID_ATTRIBUTES = { USE_UV1: "uv1", USE_UV2: "uv2", USE_UV3: "uv3", USE_TANGENT: "tangent", MORE_JOINTS: "joints_1" };
// The environment is fixed in the scene's space, which is not the world once a camera is tracked.
const TO_LIGHT = {};
const toLight = () => Object.assign(TO_LIGHT, { value: TO_LIGHT.value || new THREE.Matrix3() });

function solidMaterial({ material: loaded, geometry }, shape, opacity, shaders) {
  const own = shape.materials[Number(loaded.name.replace("material-", ""))];
  const uniforms = { u_opacity: opacity, u_toLight: toLight() };
  for (const [key, value] of Object.entries(own.uniforms)) uniforms[key] = { value };
  for (const [key, name] of Object.entries(SOLID_MAPS)) {
    // The shader decodes sRGB itself.
    if (loaded[name]) uniforms[key] = { value: Object.assign(loaded[name], { colorSpace: THREE.NoColorSpace }) };
  }
  const defines = { ...own.defines };
  for (const [key, name] of Object.entries(SOLID_ATTRIBUTES)) if (geometry.attributes[name]) defines[key] = 1;
  return new THREE.ShaderMaterial({
    ...shaders,
    uniforms,
    defines,
    vertexColors: loaded.vertexColors,
    side: shape.occluder ? THREE.DoubleSide : loaded.side,
    colorWrite: !shape.occluder,
  });
}

async function makeSolid(shape, animation, shaders, files) {
  const gltf = await new THREE.GLTFLoader().loadAsync(await files.url(shape.model));
  const solid = new THREE.Group().add(gltf.scene);
  solid.scale.fromArray(shape.scale);
  solid.userData = { opacity: { value: 1 }, parts: [], textures: [] };
  const clip = animation && gltf.animations.find(({ name }) => name === animation.name);
  if (clip) {
    solid.userData.mixer = new THREE.AnimationMixer(gltf.scene);
    solid.userData.mixer.clipAction(clip).play();
  }
  const made = new Map();
  solid.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const key = `${mesh.material.uuid} ${Object.keys(mesh.geometry.attributes)}`;
    if (!made.has(key)) made.set(key, solidMaterial(mesh, shape, solid.userData.opacity, shaders));
    solid.userData.textures.push(...Object.values(SOLID_MAPS).map((name) => mesh.material[name]).filter(Boolean));
    mesh.material = made.get(key);
    // Its bounds are those of its first pose.
    mesh.frustumCulled = !mesh.isSkinnedMesh;
    if (shape.occluder) mesh.renderOrder = -1;
    else solid.userData.parts.push(mesh);
  });
  return solid;
}

function fadeSolid(solid, opacity) {
  solid.userData.opacity.value = opacity;
  for (const { material } of solid.userData.parts) {
    material.transparent = opacity < 1 || Boolean(material.defines.BLEND);
    material.depthWrite = !material.transparent;
  }
}

// Each see-through part goes after the last quad that is further away. Call after sortQuads.
function sortSolids(solids, quads, camera) {
  const toEye = camera.matrixWorld.clone().invert();
  const depthOf = (point) => -point.applyMatrix4(toEye).z;
  const flats = quads.filter(({ userData }) => userData.queue === 2500)
    .map((quad) => ({ depth: depthOf(quad.getWorldPosition(new THREE.Vector3())), order: quad.children[0].renderOrder }));
  const parts = solids.flatMap(({ userData }) => userData.parts).filter(({ material }) => material.transparent)
    .map((mesh) => ({ mesh, depth: depthOf(mesh.localToWorld(mesh.geometry.boundingBox.getCenter(new THREE.Vector3()))) }));
  parts.sort((a, b) => b.depth - a.depth).forEach(({ mesh, depth }, rank) => {
    const after = Math.max(2500e5 - 10, ...flats.filter((flat) => flat.depth > depth).map(({ order }) => order));
    mesh.renderOrder = after + 9 + rank / parts.length;
  });
}
