// Tells the director when its anchors are found and lost: prints by their trackers, the floor by a tap.
const { ORIGIN, facingUpright, setPose } = require("./space.js");

const xr = wx.getXrFrameSystem();

/** @param {import("XrFrame").Scene} scene */
function followPrints(scene, director, markerScale, onError) {
  director.scene.anchors.forEach(({ name }, number) => {
    scene.getElementById(`marker-scale-${number}`).getComponent(xr.Transform).scale.setValue(markerScale, markerScale, markerScale);
    const element = scene.getElementById(`tracker-${number}`);
    const tracker = element.getComponent(xr.ARTracker);
    const tell = (isFound) => (isFound ? director.found(name) : director.lost(name));
    const check = () => { if (tracker.state === xr.EARTrackerState.Error) onError(); };
    element.event.add("ar-tracker-switch", tell);
    element.event.add("ar-tracker-state", check);
    // Either may have happened while the clips were loading.
    tell(tracker.arActive);
    check();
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
