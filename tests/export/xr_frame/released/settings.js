module.exports = {
  // The scene assumes that XR-Frame makes a marker one unit wide. To check that on a phone, turn
  // the outline on, and change the scale until the outline fits the print.
  markerScale: 1,
  showOutline: false,
};
