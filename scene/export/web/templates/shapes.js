// Makes the three.js objects of quads, and sorts them.

const NAMED_TEXTURES = { black: [0, 0, 0, 255], transparent: [0, 0, 0, 0], red: [255, 0, 0, 255],
  green: [0, 255, 0, 255], blue: [0, 0, 255, 255], yellow: [255, 255, 0, 255], normal: [128, 128, 255, 255] };

// XR-Frame's plane: in XZ, with UV (0, 0) at the picture's top left.
function planeGeometry() {
  const geometry = new THREE.PlaneGeometry(1, 1).rotateX(-Math.PI / 2);
  geometry.setAttribute("a_position", geometry.attributes.position);
  geometry.setAttribute("a_normal", geometry.attributes.normal);
  geometry.setAttribute("a_texCoord", new THREE.Float32BufferAttribute([0, 0, 1, 0, 0, 1, 1, 1], 2));
  geometry.setAttribute("a_tangent", new THREE.Float32BufferAttribute(Array(4).fill([1, 0, 0, 1]).flat(), 4));
  return geometry;
}

function threeStates(states) {
  const pascal = (name) => name.toLowerCase().replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
  const factor = (name) => THREE[`${pascal(name)}Factor`];
  const tests = { LEQUAL: "LESS_EQUAL", GEQUAL: "GREATER_EQUAL", NOTEQUAL: "NOT_EQUAL" };
  const sides = { FRONT: THREE.FrontSide, BACK: THREE.BackSide, NONE: THREE.DoubleSide };
  return {
    transparent: true,
    forceSinglePass: true,
    blending: states.blendOn ? THREE.CustomBlending : THREE.NoBlending,
    blendEquation: THREE[`${pascal(states.blendFunc.replace("FUNC_", ""))}Equation`],
    blendSrc: factor(states.blendSrc),
    blendDst: factor(states.blendDst),
    blendSrcAlpha: factor(states.blendSrcAlpha),
    blendDstAlpha: factor(states.blendDstAlpha),
    side: sides[states.cullOn ? states.cullFace : "NONE"],
    depthWrite: states.depthWrite,
    depthTest: states.depthTestOn,
    depthFunc: THREE[`${pascal(tests[states.depthTestComp] || states.depthTestComp)}Depth`],
    colorWrite: states.colorWrite > 0,
  };
}

// WebGL 2 has derivatives and explicit mipmap levels only in GLSL ES 3.00.
function threeShaders(vertex, fragment) {
  if (!/\b(dFd[xy]|fwidth|texture2DLodEXT)\b/.test(fragment)) return { vertexShader: vertex, fragmentShader: fragment };
  const lift = (text, varying) => text.replace(/^\s*#\s*extension.*$/gm, "").replace(/\btexture\b/g, "texture_es")
    .replace(/\battribute\b/g, "in").replace(/\bvarying\b/g, varying).replace(/\btexture2D(Lod)?(EXT)?\b/g, "texture$1")
    .replace(/\bgl_FragColor\b|\bgl_FragData\s*\[\s*0\s*\]/g, "es_FragColor");
  const head = "#define ES_DERIVATIVES 1\nout highp vec4 es_FragColor;\n";
  const fragmentShader = head + lift(fragment, "in").replaceAll("GL_OES_standard_derivatives", "ES_DERIVATIVES");
  return { glslVersion: THREE.GLSL3, vertexShader: lift(vertex, "out"), fragmentShader };
}

async function makeQuad(shape, effect, files) {
  const values = { ...effect.uniforms, ...shape.uniforms, u_gameTime: [0] };
  const uniforms = {};
  for (const [key, value] of Object.entries(values)) uniforms[key] = { value: value.length > 1 ? value : value[0] };
  for (const key of ["u_world", "u_view", "u_projection", "u_vp", "u_viewInverse"]) uniforms[key] = { value: new THREE.Matrix4() };
  for (const [key, name] of Object.entries(effect.images)) {
    const plain = () => Object.assign(new THREE.DataTexture(new Uint8Array(NAMED_TEXTURES[name] || [255, 255, 255, 255])), { needsUpdate: true });
    uniforms[key] = { value: shape.textures[key] ? await files.texture(shape.textures[key]) : plain() };
  }
  const quad = new THREE.Group();
  quad.rotation.x = Math.PI / 2;
  quad.scale.set(shape.size[0], 1, shape.size[1]);
  quad.userData = { uniforms, queue: effect.queue, videoKey: shape.videoKey };
  for (const { vertex, fragment, states } of effect.passes) {
    const material = new THREE.RawShaderMaterial({ uniforms, ...threeShaders(vertex, fragment), ...threeStates(states) });
    const mesh = new THREE.Mesh(planeGeometry(), material);
    mesh.frustumCulled = false;
    mesh.onBeforeRender = (_renderer, _scene, camera) => {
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

function sortQuads(quads, camera) {
  const toEye = camera.matrixWorld.clone().invert();
  const corners = quads.map((quad) => [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([x, z]) =>
    quad.localToWorld(new THREE.Vector3(x / 2, 0, z / 2)).applyMatrix4(toEye).toArray()));
  drawOrder(corners).forEach((index, place) => {
    const { userData: { queue }, children } = quads[index];
    // Below 2500, XR-Frame draws near to far.
    const rank = queue < 2500 ? quads.length - place : place;
    children.forEach((mesh, pass) => { mesh.renderOrder = queue * 1e5 + rank * 10 + pass; });
  });
}

// Back to front by which side of the other's plane each quad is on. Coplanar ones keep file order.
// A quad is its four corners as the camera sees them, looking along -Z.
function drawOrder(quads) {
  const minus = (a, b) => a.map((part, axis) => part - b[axis]);
  const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  const flats = quads.map((corners, place) => {
    const [u, v] = [minus(corners[1], corners[0]), minus(corners[3], corners[0])];
    const across = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    const scale = (dot(across, corners[0]) > 0 ? -1 : 1) / Math.max(Math.hypot(...across), 1e-30);
    const offset = dot(across, corners[0]);
    const isInFront = corners.every((corner) => corner[2] < 0);
    const bounds = [0, 1].map((axis) => (isInFront ? corners.map((corner) => corner[axis] / -corner[2]) : [-Infinity, Infinity]));
    return {
      place,
      corners,
      centre: corners[0].map((part, axis) => (part + corners[2][axis]) / 2),
      size: Math.hypot(...minus(corners[2], corners[0])),
      height: (point) => (dot(across, point) - offset) * scale,
      low: bounds.map((each) => Math.min(...each)),
      high: bounds.map((each) => Math.max(...each)),
      coveredBy: [],
      waits: 0,
    };
  });
  const isOnSide = (sign, a, b) => b.corners.every((corner) => sign * a.height(corner) >= -2e-5 * Math.min(a.size, b.size));
  const isLevel = (a, b) => isOnSide(1, a, b) && isOnSide(-1, a, b);
  const isUnder = (a, b) => isOnSide(1, a, b) || isOnSide(-1, b, a);
  // For `a` earlier in the file than `b`. Null if either order will do.
  const goesFirst = (a, b) => {
    if (isLevel(a, b) || isLevel(b, a)) return true;
    const [under, over] = [isUnder(a, b), isUnder(b, a)];
    if (under || over) return under && over ? null : under;
    // They cross, and the smaller goes where most of it is: a figure's feet may dip into the floor.
    return a.size >= b.size ? a.height(b.centre) >= 0 : b.height(a.centre) < 0;
  };
  flats.forEach((b) => flats.slice(0, b.place).forEach((a) => {
    const overlap = [0, 1].every((axis) => a.low[axis] < b.high[axis] && b.low[axis] < a.high[axis]);
    const first = overlap ? goesFirst(a, b) : null;
    if (first === null) return;
    (first ? a : b).coveredBy.push(first ? b : a);
    (first ? b : a).waits += 1;
  }));
  flats.sort((a, b) => a.centre[2] - b.centre[2]);
  return quads.map(() => {
    // A ring has no right order, so its least hidden, farthest member goes first.
    const least = Math.min(...flats.map(({ waits }) => waits));
    const [flat] = flats.splice(flats.findIndex(({ waits }) => waits === least), 1);
    flat.coveredBy.forEach((other) => { other.waits -= 1; });
    return flat.place;
  });
}
