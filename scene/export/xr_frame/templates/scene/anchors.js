// Tells the director when its anchors are found and lost: prints by their trackers, the floor by a tap.
const { ORIGIN, facingUpright, setPose } = require("./space.js");

const xr = wx.getXrFrameSystem();

/** @param {import("XrFrame").Scene} scene */
function followPrints(scene, director, markerScale) {
  director.scene.anchors.forEach(({ name }, number) => {
    scene.getElementById(`marker-scale-${number}`).getComponent(xr.Transform).scale.setValue(markerScale, markerScale, markerScale);
    const element = scene.getElementById(`tracker-${number}`);
    const tell = (isFound) => (isFound ? director.found(name) : director.lost(name));
    element.event.add("ar-tracker-switch", tell);
    // It may have been found while the clips were loading.
    tell(element.getComponent(xr.ARTracker).arActive);
  });
}

class Floor {
  /** @param {import("XrFrame").Scene} scene */
  constructor(scene, director, scale) {
    this.scene = scene;
    this.director = director;
    this.scale = scale;
    this.element = scene.getElementById("floor");
    this.transform = this.element.getComponent(xr.Transform);
    this.isPlaced = false;
  }

  // At the reticle, facing the eye. Nothing happens until the phone has found a floor.
  place(eye) {
    if (!this.scene.ar.placeHere(this.element, false)) return;
    setPose(this.transform, facingUpright([...ORIGIN.slice(0, 3), this.transform.position.toArray()], eye));
    this.transform.scale.setValue(this.scale, this.scale, this.scale);
    this.show(true);
  }

  /** @param {boolean} isPlaced */
  show(isPlaced) {
    this.isPlaced = this.transform.visible = isPlaced;
    this.scene.getElementById("reticle").getComponent(xr.Transform).visible = !isPlaced;
    this.director.scene.anchors.forEach(({ name }) => (isPlaced ? this.director.found(name) : this.director.lost(name)));
  }
}

module.exports = { Floor, followPrints };
