"""Gather looks at known points, and turn them into a profile."""

from dataclasses import replace
from math import degrees
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError
from eyeline.geometry.angles import camera_from_view, directions, rotation
from eyeline.profile import Profile
from eyeline.profile.calibration import Accuracy, Calibration, FittedSurface, Placement
from eyeline.records import Cues, Observation
from eyeline.surfaces.fit import MIN_TARGETS_FOR_POSE, Doubt, Fit, Looks, fit, weights
from eyeline.surfaces.stage import Stage, sighting_origin

# A tape measure is nearly right. A screen that nobody measured probably has its camera on top.
MEASURED = Doubt((0.01, 0.01, 0.01), 3, 0.02, 0.001)
ON_TOP = Doubt((0.015, 0.015, 0.02), 8, 0.35, 0.001)
ANYWHERE = Doubt((0.25, 0.25, 0.05), 8, 0.8, 0.2, log_prior=-2)
MISMEASURED = ANYWHERE._replace(log_prior=-30)
MIRRORED = ANYWHERE._replace(log_prior=-5, is_mirrored=True)
# When more looks refine a calibration, its weights may move by this share of their first prior.
REFINING_FREEDOM = 0.5
MAX_SAMPLES, MAX_OFFSET_DEG = 500, 25.0
# A fit that misses by more than both of these has failed. The share is of the targets' own spread.
MAX_ERROR_DEG, MAX_ERROR_SHARE = 6.0, 0.65


class Mark(NamedTuple):
    """A point to look at."""

    target: int  # which of the stage's
    share: tuple[float, float]  # from (0, 0) at its top left to (1, 1)


class Calibrator:
    def __init__(self, stage: Stage, model_sha256: str, before: Profile | None = None) -> None:
        """If the profile from `before` has a calibration, the looks refine it."""
        self.stage, self._model_sha256, self._before = stage, model_sha256, before
        self._prior = before and before.calibration and before.calibration.for_model(model_sha256)
        self._samples: list[tuple[Mark, Cues, Floats]] = []
        self._unread, self._fov_deg = 0, 0.0

    def add(self, observation: Observation, mark: Mark) -> bool:
        """Note that the largest face looked at the mark, and say whether its eyes could be read."""
        face = observation.main_face
        if not face or not face.cues:
            self._unread += 1
            return False
        self._samples.append((mark, face.cues, face.eyes_m))
        self._fov_deg = observation.camera.fov_deg
        if len(self._samples) >= 2 * MAX_SAMPLES:
            self._thin()
        return True

    def profile(self) -> Profile:
        if not self._samples:
            raise EyelineError("the eyes could not be read in any sample; face the camera, in more light")
        self._thin()
        looks, plates = self._looks(), [target.plate for target in self.stage.targets]
        freedom = REFINING_FREEDOM if self._prior else 1.0
        is_known = self._prior or self.stage.targets[0].typed
        found = fit(looks, plates, [MEASURED, MISMEASURED] if is_known else [ON_TOP, ANYWHERE, MIRRORED], freedom)
        accuracy = self._accuracy(found)

        rich = weights(found.looks, found.plates, looks.cues.shape[1], freedom)
        if self._prior:
            earlier = np.array(self._prior.model_weights or self._prior.weights)[: len(rich)]
            rich[: len(earlier)] += earlier
        unaided = replace(found.looks, gaze_deg=found.looks.cues[:, :2])
        offset_deg = -np.median(unaided.misses_deg(found.plates), axis=0)
        if np.hypot(*offset_deg) > MAX_OFFSET_DEG and accuracy.targets < MIN_TARGETS_FOR_POSE:
            raise EyelineError(
                f"the looks were {np.hypot(*offset_deg):.0f}° from the targets; check the scene, or use more targets"
            )
        calibration = Calibration(
            surfaces=[
                FittedSurface(
                    name=target.surface.name,
                    pixels=self.stage.pixels(index),
                    fitted=Placement.of(plate),
                    typed=target.typed and Placement.of(target.typed),
                )
                for index, (target, plate) in enumerate(zip(self.stage.targets, found.plates, strict=True))
            ],
            fov_deg=self._fov_deg,
            accuracy=accuracy,
            weights=weights(unaided, found.plates, 4, 1.0).round(6).tolist(),
            model_sha256=self._model_sha256,
            model_weights=rich.round(6).tolist(),
        )
        before = self._before or Profile(None)
        # Enrolment measured the offset at the lens itself. Here it is told from the screen's place only by a scene.
        if before.partner_deg or not (self.stage.targets[0].typed and found.doubt is MEASURED):
            return replace(before, calibration=calibration)
        yaw_deg, pitch_deg = offset_deg.clip(-MAX_OFFSET_DEG, MAX_OFFSET_DEG).round(2).tolist()
        return Profile((yaw_deg, pitch_deg), None, calibration)

    def _thin(self) -> None:
        """Keep a number that can be solved at once: the latest marks, and an even spread of each one's looks."""
        by_mark: dict[Mark, list[tuple[Mark, Cues, Floats]]] = {}
        for sample in self._samples:
            by_mark.setdefault(sample[0], []).append(sample)
        groups = list(by_mark.values())[-MAX_SAMPLES:]
        sizes = np.array([len(group) for group in groups])
        most = max(each for each in range(1, MAX_SAMPLES + 1) if np.minimum(sizes, each).sum() <= MAX_SAMPLES)
        self._samples = [
            group[int(index)] for group in groups for index in np.linspace(0, len(group) - 1, min(len(group), most))
        ]

    def _looks(self) -> Looks:
        numbers = {mark: number for number, mark in enumerate(dict.fromkeys(sample[0] for sample in self._samples))}
        rows = []
        for mark, cues, eyes_m in self._samples:
            plate = self.stage.targets[mark.target].plate
            level_from_camera = rotation(0, 0, -degrees(cues.turn_rad)) @ camera_from_view(eyes_m.mean(axis=0)).T
            origin_m = sighting_origin(eyes_m, plate.lift(np.multiply(mark.share, plate.size_m)))
            gaze_deg = self._prior.corrected_deg(cues) if self._prior else cues.values[:2]
            rows.append((gaze_deg, cues.values, origin_m, level_from_camera, *mark, numbers[mark]))
        return Looks(*map(np.array, zip(*rows, strict=True)))

    def _accuracy(self, found: Fit) -> Accuracy:
        looks = found.looks
        counts = {
            "targets": len(set(looks.target)),
            "samples": len(looks.target),
            "unread": self._unread,
            "stray": len(self._samples) - len(looks.target),
        }
        if counts["targets"] < 2:
            return Accuracy.from_record(counts)
        true_deg = looks.gaze_deg + looks.misses_deg(found.plates)
        median_deg = float(np.median(np.hypot(*found.held_out_deg.T)))
        # Eyes that never moved fit a tiny screen well, so the error is judged at the size that was expected.
        expected_deg = looks.gaze_deg + looks.misses_deg([target.plate for target in self.stage.targets])
        reach_deg, expected_reach_deg = (np.hypot(*each.std(axis=0)) for each in (true_deg, expected_deg))
        limit_deg = reach_deg * max(MAX_ERROR_DEG / expected_reach_deg, MAX_ERROR_SHARE)
        # Each target's looks are judged together: jitter is no sign that they went elsewhere.
        misses_deg = [np.hypot(*np.median(found.held_out_deg[looks.target == t], axis=0)) for t in set(looks.target)]
        if counts["targets"] >= MIN_TARGETS_FOR_POSE and np.median(misses_deg) > limit_deg:
            raise EyelineError("the looks did not follow the targets; try again")
        rays = np.einsum("nji,nj->ni", looks.level_from_camera, directions(true_deg - found.held_out_deg))
        errors_px = [
            np.hypot(
                *(found.plates[index].meet(origin_m, ray[None])[0][0] / found.plates[index].size_m - share) * pixels
            )
            for index, origin_m, ray, share in zip(looks.plate, looks.origin_m, rays, looks.share, strict=True)
            if (pixels := self.stage.pixels(index))
        ]
        errors: dict[str, float | Floats] = {
            "median_deg": median_deg,
            "sd_deg": np.sqrt(np.mean(found.held_out_deg**2, axis=0)),
        }
        if np.isfinite(errors_px).any():
            errors |= {"median_px": float(np.nanmedian(errors_px)), "mean_px": float(np.nanmean(errors_px))}
        return Accuracy.from_record(counts | {name: np.round(value, 2).tolist() for name, value in errors.items()})
