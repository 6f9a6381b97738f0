// Applies the director's state to the entities of index.html on every frame.

const HELD_TIME = new URLSearchParams(location.search).get("t");
// MindAR counts in pixels of the target, so things fixed to its camera are moved out this far.
const AR_UNITS_PER_METRE = 1000;

async function compiledTargets() {
  if (TARGETS.compiled) return TARGETS.compiled;
  const pictures = TARGETS.pictures.map((src) => Object.assign(new Image(), { src }));
  await Promise.all(pictures.map((picture) => picture.decode()));
  const files = await Promise.all(TARGETS.pictures.map(async (src) => (await fetch(src)).blob()));
  const digest = await crypto.subtle.digest("SHA-256", await new Blob(files).arrayBuffer());
  const key = `targets-${new Uint8Array(digest).join("-")}`;
  const cache = await caches.open("mindar");
  if (!(await cache.match(key))) {
    const compiler = new MINDAR.IMAGE.Compiler();
    await compiler.compileImageTargets(pictures, () => {});
    await cache.put(key, new Response(compiler.exportData()));
  }
  return URL.createObjectURL(await (await cache.match(key)).blob());
}

AFRAME.registerComponent("stage", {
  init() {
    this.el.addEventListener("renderstart", () => this.load());
  },

  async load() {
    const director = new Director(SCENE);
    this.nodes = SCENE.objects.map((_, index) => document.getElementById(director.innerId(index)).object3D);
    this.sounds = new Sounds(director);
    this.shapes = await Promise.all(SHAPES.map((shape, index) =>
      shape && (shape.effect ? makeQuad(shape) : makeSolid(shape, SCENE.objects[index].animation))));
    this.shapes.forEach((shape, index) => shape && this.nodes[index].add(shape));
    this.players = [...document.querySelectorAll(".clip")].map((video, number) => {
      const users = director.where((index) => SCENE.objects[index].player === number);
      video.loop = director.clip(users[0]).loops;
      return { video, users, cue: 0, plays: false };
    });
    this.el.canvas.addEventListener("click", (event) => this.tap(event));
    if (HELD_TIME === null) this.offerSound();
    else await this.hold(director, Number(HELD_TIME));
    this.director = director;
    if (SCENE.tracked) await this.track();
    requestAnimationFrame(() => requestAnimationFrame(() => { document.body.dataset.ready = "true"; }));
  },

  async track() {
    SCENE.anchors.forEach(({ name }, number) => {
      const target = document.getElementById(`target-${number}`);
      target.addEventListener("targetFound", () => this.director.found(name));
      target.addEventListener("targetLost", () => this.director.lost(name));
    });
    const system = this.el.systems["mindar-image-system"];
    system.ui.showLoading();
    system.imageTargetSrc = await compiledTargets();
    system.start();
  },

  // Browsers allow sound only for a video that was first played during a tap.
  offerSound() {
    const button = document.getElementById("start");
    button.hidden = !document.querySelector(".sound") && !this.sounds.voices.length;
    this.startSound = button.onclick = () => {
      button.hidden = true;
      this.soundIsOn = true;
      this.sounds.unlock();
      for (const { video, plays } of this.players) {
        video.muted = false;
        video.play().catch(() => {});
        if (!plays) video.pause();
      }
    };
  },

  async hold(director, time) {
    director.advance(time);
    await Promise.all(this.players.map(async ({ video, users }) => {
      // A simple server cannot seek in a file, but the browser can in one that it holds.
      video.src = URL.createObjectURL(await (await fetch(video.src)).blob());
      video.currentTime = director.clip(users[0]).time + 0.001;
      await new Promise((resolve) => { video.onseeked = resolve; });
    }));
  },

  tick(_time, milliseconds) {
    const { director } = this;
    if (!director) return;
    if (HELD_TIME === null) director.advance(milliseconds / 1000);
    this.aim();
    SCENE.objects.forEach((object, index) => this.place(object, index));
    this.players.forEach((player) => this.follow(player));
    this.sounds.follow(this.soundIsOn);
    this.el.object3D.updateMatrixWorld();
    const quads = this.shapes.filter((shape) => shape && shape.userData.uniforms && shape.visible);
    sortQuads(quads, this.el.camera);
    sortSolids(this.shapes.filter((shape) => shape && shape.userData.parts && shape.visible), quads, this.el.camera);
  },

  aim() {
    const [position, lookAt, fov] = ["position", "look_at", "fov"].map((key) => this.director.camera(key));
    const [eye, target] = [position, lookAt].map((point) => new THREE.Vector3(...point));
    const pose = new THREE.Matrix4().lookAt(eye, target, THREE.Object3D.DEFAULT_UP).setPosition(eye);
    let node = this.el.camera.el.object3D;
    if (SCENE.tracked) {
      node = document.getElementById("world").object3D;
      TO_LIGHT.value.setFromMatrix4(pose);
      pose.invert().premultiply(new THREE.Matrix4().makeScale(...Array(3).fill(AR_UNITS_PER_METRE)));
    } else {
      const distance = eye.distanceTo(target);
      Object.assign(this.el.camera, { fov, near: distance / 200, far: Math.max(1e4, 100 * distance) }).updateProjectionMatrix();
    }
    pose.decompose(node.position, node.quaternion, node.scale);
  },

  place(object, index) {
    const { director } = this;
    const [node, shape] = [document.getElementById(`object-${index}`).object3D, this.shapes[index]];
    for (const [id, values] of Object.entries(director.placements(index))) {
      for (const [property, unit] of Object.entries({ position: 1, rotation: Math.PI / 180, scale: 1 })) {
        if (values[property]) document.getElementById(id).object3D[property].set(...values[property].map((part) => part * unit));
      }
    }
    const opacity = director.opacity(index);
    if (object.billboard && opacity > 0) this.face(node, object.billboard === "upright");
    if (!shape) return;
    shape.visible = opacity > 0;
    if (shape.userData.uniforms) {
      shape.userData.uniforms.u_objectOpacity.value = opacity;
      shape.userData.uniforms.u_gameTime.value = director.time;
    } else {
      fadeSolid(shape, opacity);
    }
    if (shape.userData.mixer) shape.userData.mixer.setTime(director.progress(index) * object.animation.length);
  },

  face(node, upright) {
    const { camera } = this.el;
    if (upright) {
      const eye = node.worldToLocal(camera.getWorldPosition(new THREE.Vector3())).multiply(node.scale);
      node.rotateY(Math.atan2(eye.x, eye.z));
    } else {
      node.parent.getWorldQuaternion(node.quaternion).invert().multiply(camera.getWorldQuaternion(new THREE.Quaternion()));
    }
  },

  follow(player) {
    const { video, users } = player;
    // Until the video has a frame, its first one stands in as a picture.
    if (!player.texture && video.readyState >= video.HAVE_CURRENT_DATA) {
      player.texture = Object.assign(new THREE.VideoTexture(video), { flipY: false, needsUpdate: true });
      for (const index of users.filter((each) => SHAPES[each].videoKey)) {
        this.shapes[index].userData.uniforms[SHAPES[index].videoKey].value = player.texture;
      }
    }
    if (HELD_TIME !== null) return;
    const { time, cue, plays, audible, isOver } = this.director.clip(users[0]);
    video.muted = !(this.soundIsOn && audible);
    if (cue !== player.cue) video.currentTime = time;
    if (plays && (!player.plays || cue !== player.cue)) {
      video.play().catch(({ name }) => { document.getElementById("start").hidden &&= name !== "NotAllowedError"; });
    } else if (!plays && player.plays && !isOver) {
      video.pause();
    }
    Object.assign(player, { cue, plays });
  },

  tap({ clientX, clientY, isTrusted }) {
    if (!this.soundIsOn) this.startSound?.();
    const raycaster = new THREE.Raycaster();
    raycaster.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), this.el.camera);
    const ray = [0, 1].map((distance) => raycaster.ray.at(distance, new THREE.Vector3()));
    const index = pick(this.director, (each) => ray.map((point) => this.nodes[each].worldToLocal(point.clone()).toArray()));
    if (index === undefined) return;
    this.director.tap(index);
    const link = isTrusted && this.director.link(index);
    if (link) window.open(link, link.startsWith("http") ? "_blank" : "_top", "noopener");
  },
});
