module.exports = {
  tracked: false,
  anchors: [],
  camera: {"position": [[0, [0.0, 0.0, 0.9526279441628827]]], "look_at": [[0, [0.0, 0.0, 0.0]]], "fov": [[0, 60.0]]},
  objects: [
    {"name": "plane"},
  ],
};
