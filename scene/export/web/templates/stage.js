// One version of the scene as three.js objects, to which it applies the director's state.

const UNITS = { position: 1, rotation: Math.PI / 180, scale: 1 };

function setPlacement(node, values) {
  for (const [property, unit] of Object.entries(UNITS)) {
    if (values[property]) node[property].set(...values[property].map((part) => part * unit));
  }
}

class Stage {
  // `files` gives a `texture` and a `url` for a path.
  static async build(site, files) {
    const shapes = await Promise.all(site.nodes.map(({ shape }, index) => shape && (shape.effect
      ? makeQuad(shape, site.effects[shape.effect], files)
      : makeSolid(shape, site.scene.objects[index].animation, site.solidShaders, files))));
    return new Stage(site, shapes);
  }

  constructor(site, shapes) {
    Object.assign(this, { site, shapes, director: new Director(site.scene), root: new THREE.Group(), nodes: {} });
    const origin = () => Object.assign(new THREE.Group(), { matrixAutoUpdate: false });
    this.world = origin();
    this.anchors = new Map(site.scene.tracked ? site.scene.anchors.map(({ name }) => [name, origin()]) : []);
    this.root.add(this.world, ...this.anchors.values());
    site.nodes.forEach(({ under, placement }, index) => {
      const { name, anchor, motion } = site.scene.objects[index];
      let parent = under === null ? this.anchors.get(anchor) || this.world : this.inner(under);
      for (const id of [`object-${index}`, ...(motion ? [`motion-${index}`] : [])]) {
        this.nodes[id] = Object.assign(new THREE.Group(), { name });
        this.nodes[id].rotation.order = "YXZ";
        parent.add(this.nodes[id]);
        parent = this.nodes[id];
      }
      setPlacement(this.nodes[`object-${index}`], placement);
      if (shapes[index]) parent.add(shapes[index]);
    });
  }

  inner(index) {
    return this.nodes[this.director.innerId(index)];
  }

  // After an edit, objects go on from where they were, unless it changed how they begin.
  continueFrom({ director: old }) {
    const { director } = this;
    const isSame = (a, b) => a.name === b.name && a.hidden === b.hidden && a.paused === b.paused;
    director.time = old.time;
    for (const name of this.anchors.keys()) {
      for (const set of ["present", "everFound"]) if (old[set].has(name)) director[set].add(name);
    }
    director.scene.objects.forEach((object, index) => {
      const before = old.scene.objects.findIndex((each) => isSame(each, object));
      if (before >= 0) director.states[index] = { ...old.states[before] };
    });
  }

  viewpoint() {
    const [eye, target] = ["position", "look_at"].map((key) => new THREE.Vector3(...this.director.camera(key)));
    return { pose: new THREE.Matrix4().lookAt(eye, target, THREE.Object3D.DEFAULT_UP).setPosition(eye), distance: eye.distanceTo(target) };
  }

  locate(view) {
    [...this.anchors].forEach(([name, origin], number) => {
      const pose = view.pose(number);
      if (pose) origin.matrix.copy(pose);
      this.director[pose ? "found" : "lost"](name);
      if (pose && view.gap) this.director.measure(name, view.gap());
    });
  }

  update(camera, view, clips) {
    const { director } = this;
    camera.updateMatrixWorld();
    // In AR, what has no anchor is fixed to the camera.
    const { pose } = this.viewpoint();
    if (view instanceof PrintView || view instanceof FaceView) toLight().value.setFromMatrix4(pose);
    else toLight().value.identity();
    if (!view.isPlain) this.world.matrix.multiplyMatrices(camera.matrixWorld, pose.invert());
    this.root.updateMatrixWorld(true);
    director.scene.objects.forEach((object, index) => this.place(object, index, camera, clips[object.player]));
    this.root.updateMatrixWorld(true);
    const shown = this.shapes.filter((shape) => shape?.visible);
    const quads = shown.filter(({ userData }) => userData.uniforms);
    sortQuads(quads, camera);
    sortSolids(shown.filter(({ userData }) => userData.parts), quads, camera);
  }

  place(object, index, camera, clip) {
    const { director } = this;
    for (const [id, values] of Object.entries(director.placements(index))) setPlacement(this.nodes[id], values);
    const opacity = director.opacity(index);
    if (object.billboard && opacity > 0) this.face(this.nodes[`object-${index}`], camera, object.billboard === "upright");
    const shape = this.shapes[index];
    if (!shape) return;
    const { uniforms, videoKey, mixer } = shape.userData;
    shape.visible = opacity > 0;
    if (uniforms) {
      uniforms.u_objectOpacity.value = opacity;
      uniforms.u_gameTime.value = director.time;
      if (videoKey && clip?.texture) uniforms[videoKey].value = clip.texture;
    } else {
      fadeSolid(shape, opacity);
      mixer?.setTime(director.progress(index) * object.animation.length);
    }
  }

  face(node, camera, upright) {
    if (upright) {
      const eye = node.parent.worldToLocal(camera.getWorldPosition(new THREE.Vector3())).sub(node.position);
      eye.applyQuaternion(node.quaternion.clone().invert());
      if (Number.isFinite(eye.x)) node.rotateY(Math.atan2(eye.x, eye.z));
    } else {
      node.parent.getWorldQuaternion(node.quaternion).invert().multiply(camera.getWorldQuaternion(new THREE.Quaternion()));
    }
  }

  // Returns the address that the tap opens, if any.
  tap(ray) {
    const ends = [0, 1].map((distance) => ray.at(distance, new THREE.Vector3()));
    const index = pick(this.director, (each) => ends.map((point) => this.inner(each).worldToLocal(point.clone()).toArray()));
    if (index === undefined) return undefined;
    this.director.tap(index);
    return this.director.link(index);
  }

  close() {
    this.root.traverse(({ geometry, material }) => {
      geometry?.dispose();
      material?.dispose();
    });
    this.shapes.forEach((shape) => shape?.userData.textures?.forEach((texture) => texture.dispose()));
  }
}
