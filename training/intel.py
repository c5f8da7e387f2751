"""Intel's Open Model Zoo networks: the teacher of one label in training, and a peer in benchmarks."""

from pathlib import Path

import numpy as np

from eyeline.accelerators.intel import core
from eyeline.arrays import Floats
from eyeline.geometry.angles import angles_deg
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import Window
from eyeline.picture import Picture


class IntelGaze:
    def __init__(self, models: Path) -> None:
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
        self._network = core().compile_model(models / "gaze-estimation-adas-0002.xml", "CPU", settings)

    def __call__(self, picture: Picture, points_px: Floats, head_deg: tuple[float, float]) -> tuple[float, float]:
        """Yaw and pitch of the gaze, given the mesh and the head's yaw and pitch."""
        inputs = {"head_pose_angles": np.float32([[head_deg[0], -head_deg[1], 0]])}
        for side, (a, b) in zip(("left", "right"), points_px[EYE_CORNERS, :2].reshape(2, 2, 2), strict=True):
            rgb = picture.crop_rgb(Window(*(a + b) / 2, 1.8 * np.linalg.norm(b - a)), (60, 60))
            inputs[f"{side}_eye_image"] = np.float32(rgb[None, :, :, ::-1].transpose(0, 3, 1, 2))
        return angles_deg(self._network(inputs)[0][0] * (1, -1, 1))
