module.exports = {
  // The scene assumes that XR-Frame makes a marker one unit wide. To check that on a phone, turn
  // the outline on, and change the scale until the outline fits the print.
  markerScale: 1,
  showOutline: false,
  // This multiplies the size of a scene on the floor, which is in metres on every phone.
  floorScale: 1,
  // With true, an iPhone's silent switch silences the scene, and its loops have no break.
  obeySilentSwitch: false,
  // Above six prints, each is looked for in turn, for this long. Raise it if a phone passes pages over.
  turnSeconds: 0.5,
};
