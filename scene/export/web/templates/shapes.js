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
  const seen = new THREE.Matrix4();
  const corners = quads.map((quad) => {
    const m = seen.multiplyMatrices(toEye, quad.matrixWorld).elements;
    const at = (x, z) => [m[12] + x * m[0] + z * m[8], m[13] + x * m[1] + z * m[9], m[14] + x * m[2] + z * m[10]];
    return [at(-0.5, -0.5), at(0.5, -0.5), at(0.5, 0.5), at(-0.5, 0.5)];
  });
  drawOrder(corners).forEach((index, place) => {
    const { userData: { queue }, children } = quads[index];
    // Below 2500, XR-Frame draws near to far.
    const rank = queue < 2500 ? quads.length - place : place;
    children.forEach((mesh, pass) => { mesh.renderOrder = queue * 1e5 + rank * 10 + pass; });
  });
}

// Planes this close, as a share of the smaller quad's size, are one plane.
const COPLANAR = 2e-5;

// Its middle, half its sides, the plane that faces the eye, and its bounds on screen.
function flatOf(corners, place) {
  const [a, b, c, d] = corners;
  const ux = (b[0] - a[0]) / 2, uy = (b[1] - a[1]) / 2, uz = (b[2] - a[2]) / 2;
  const vx = (d[0] - a[0]) / 2, vy = (d[1] - a[1]) / 2, vz = (d[2] - a[2]) / 2;
  const x = a[0] + ux + vx, y = a[1] + uy + vy, z = a[2] + uz + vz;
  const px = uy * vz - uz * vy, py = uz * vx - ux * vz, pz = ux * vy - uy * vx;
  const scale = (px * x + py * y + pz * z > 0 ? -1 : 1) / Math.max(Math.sqrt(px * px + py * py + pz * pz), 1e-30);
  const nx = px * scale, ny = py * scale, nz = pz * scale;
  const isInFront = Math.max(a[2], b[2], c[2], d[2]) < 0;
  let left = Infinity, right = -Infinity, bottom = Infinity, top = -Infinity;
  for (const corner of corners) {
    const across = corner[0] / -corner[2], up = corner[1] / -corner[2];
    left = Math.min(left, isInFront ? across : -1e9);
    right = Math.max(right, isInFront ? across : 1e9);
    bottom = Math.min(bottom, isInFront ? up : -1e9);
    top = Math.max(top, isInFront ? up : 1e9);
  }
  const size = 2 * Math.sqrt((ux + vx) ** 2 + (uy + vy) ** 2 + (uz + vz) ** 2);
  return { place, x, y, z, ux, uy, uz, vx, vy, vz, nx, ny, nz, clearance: -(nx * x + ny * y + nz * z), size, left, right, bottom, top, under: [], next: -1 };
}

// Of the middle of `b` above the plane of `a`, and how far its corners reach from there.
const heightAbove = (a, b) => a.nx * b.x + a.ny * b.y + a.nz * b.z + a.clearance;
const reachAbove = (a, b) => Math.abs(a.nx * b.ux + a.ny * b.uy + a.nz * b.uz) + Math.abs(a.nx * b.vx + a.ny * b.vy + a.nz * b.vz);

// Whether all of `b` is outside a plane through the eye and a side of `a`.
function isBeside(a, b) {
  const x = a.y * a.uz - a.z * a.uy, y = a.z * a.ux - a.x * a.uz, z = a.x * a.uy - a.y * a.ux;
  const p = a.y * a.vz - a.z * a.vy, q = a.z * a.vx - a.x * a.vz, r = a.x * a.vy - a.y * a.vx;
  const nx = a.uy * a.vz - a.uz * a.vy, ny = a.uz * a.vx - a.ux * a.vz, nz = a.ux * a.vy - a.uy * a.vx;
  const sign = nx * a.x + ny * a.y + nz * a.z > 0 ? 1 : -1;
  const isOutside = (i, j, k) => sign * (i * b.x + j * b.y + k * b.z)
    + Math.abs(i * b.ux + j * b.uy + k * b.uz) + Math.abs(i * b.vx + j * b.vy + k * b.vz) < 0;
  return isOutside(nx + x, ny + y, nz + z) || isOutside(nx - x, ny - y, nz - z)
    || isOutside(nx + p, ny + q, nz + r) || isOutside(nx - p, ny - q, nz - r);
}

// 1 if `a` goes first, -1 if `b` does, and 0 if either will do.
function precedence(a, b) {
  const slack = COPLANAR * Math.min(a.size, b.size);
  const heightB = heightAbove(a, b), reachB = reachAbove(a, b) - slack;
  const heightA = heightAbove(b, a), reachA = reachAbove(b, a) - slack;
  if (Math.abs(heightB) <= -reachB || Math.abs(heightA) <= -reachA) return a.place < b.place ? 1 : -1;
  const under = heightB >= reachB || -heightA >= reachA;
  const over = heightA >= reachA || -heightB >= reachB;
  if (under || over) return under - over;
  // They cross, and the smaller goes where most of it is: a figure's feet may dip into the floor.
  const isLarger = a.size > b.size || (a.size === b.size && a.place < b.place);
  return (isLarger ? heightB >= 0 : heightA < 0) ? 1 : -1;
}

// Cards and billboards need no comparison of every pair.
function byLayer(flats) {
  flats.sort((a, b) => b.clearance - a.clearance);
  let layer = 0;
  const keys = Float64Array.from(flats, (flat, at) => {
    if (at && flats[at - 1].clearance - flat.clearance > COPLANAR * Math.min(flat.size, flats[at - 1].size)) layer += 1;
    return layer * flats.length + flat.place;
  });
  return Array.from(keys.sort(), (key) => key % flats.length);
}

// Back to front by which side of the other's plane each quad is on. Coplanar ones keep file order.
// A quad is its four corners as the camera sees them, looking along -Z.
function drawOrder(quads) {
  const flats = quads.map(flatOf);
  const [first] = flats;
  if (flats.every(({ nx, ny, nz }) => Math.abs(nx * first.nx + ny * first.ny + nz * first.nz) > 1 - 1e-14)) return byLayer(flats);
  // A sweep across the screen meets only the pairs that may overlap.
  flats.sort((a, b) => a.left - b.left);
  const [lefts, bottoms, tops] = ["left", "bottom", "top"].map((key) => new Float64Array(flats.map((flat) => flat[key])));
  flats.forEach((a, at) => {
    const { right, bottom, top } = a;
    for (let other = at + 1; other < lefts.length && lefts[other] < right; other += 1) {
      if (bottoms[other] >= top || bottom >= tops[other]) continue;
      const b = flats[other];
      // A pair that only seems to overlap could close a ring that is not there.
      const order = isBeside(a, b) || isBeside(b, a) ? 0 : precedence(a, b);
      if (order) (order > 0 ? b : a).under.push(order > 0 ? a : b);
    }
  });
  // Depth first, so each follows all that are under it. A ring has no right order, and is broken.
  const order = [];
  for (const start of flats.sort((a, b) => a.z - b.z)) {
    const path = start.next < 0 ? [Object.assign(start, { next: 0 })] : [];
    while (path.length) {
      const flat = path[path.length - 1];
      const below = flat.under[flat.next++];
      if (!below) order.push(path.pop().place);
      else if (below.next < 0) path.push(Object.assign(below, { next: 0 }));
    }
  }
  return order;
}
