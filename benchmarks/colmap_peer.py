"""Stock COLMAP on every Nth frame of a clip: colmap_peer.py CLIP N FOLDER writes FOLDER/solve.json."""

import json
import math
import sys
from pathlib import Path
from typing import Any

import av
import numpy as np
import pycolmap


def solve(clip: str, stride: int, folder: Path) -> dict[str, Any]:
    images, database = folder / "images", folder / "colmap.db"
    images.mkdir()
    poses: list[Any] = []
    with av.open(clip) as source:
        for number, frame in enumerate(source.decode(video=0)):
            poses.append(None)
            if number % stride == 0:
                frame.to_image().save(images / f"{number:05}.png", compress_level=1)  # type: ignore[no-untyped-call]
    pycolmap.extract_features(database, images, camera_mode=pycolmap.CameraMode.SINGLE)
    pycolmap.match_sequential(database)
    models = pycolmap.global_mapping(database, images, folder / "models")
    if not models:
        return {"poses": poses, "fov": 50, "stride": stride}
    model = max(models.values(), key=lambda each: each.num_reg_images())
    for image in (each for each in model.images.values() if each.has_pose):
        to_camera = np.vstack([image.cam_from_world().matrix(), (0, 0, 0, 1)])
        poses[int(image.name[:5])] = (np.linalg.inv(to_camera) * (1, -1, -1, 1)).ravel().tolist()
    camera = next(iter(model.cameras.values()))
    focal, _, _, k1 = camera.params
    fov = math.degrees(2 * math.atan(camera.height / 2 / focal))
    return {"poses": poses, "fov": fov, "k1": k1, "stride": stride}


if __name__ == "__main__":
    place = Path(sys.argv[3])
    (place / "solve.json").write_text(json.dumps(solve(sys.argv[1], int(sys.argv[2]), place)))
