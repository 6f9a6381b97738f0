# The smallest scene. The layout is detected, and the camera frames the clip.
objects: [{video: ../assets/flame.mp4}]
