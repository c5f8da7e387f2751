"""What a calibration learnt: where the surfaces are, and how to put this person's gaze right."""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from eyeline.arrays import Floats
from eyeline.documents import Number, Record
from eyeline.geometry.plate import Plate
from eyeline.records import Cues
from eyeline.scene.parts import PixelCount

Vector = tuple[Number, Number, Number]
Positive = Annotated[Number, Field(ge=1e-6)]
# For a constant and then each cue, what it adds to the yaw and the pitch, in degrees.
Weights = Annotated[list[tuple[Number, Number]], Field(min_length=5)]


class Placement(Record):
    corner_m: Vector
    axes: tuple[Vector, Vector, Vector]
    size_m: tuple[Positive, Positive]

    @classmethod
    def of(cls, plate: Plate) -> Self:
        return cls.from_record({name: np.round(part, 6).tolist() for name, part in plate._asdict().items()})

    @property
    def plate(self) -> Plate:
        return Plate(np.array(self.corner_m), np.array(self.axes), self.size_m)


class FittedSurface(Record):
    name: str
    pixels: tuple[PixelCount, PixelCount] | None = None
    fitted: Placement
    typed: Placement | None = None  # where the scene had it; None if there was no scene


class Accuracy(Record):
    """Each target's error is that of a fit that left it out. With one target there is none."""

    targets: int
    samples: int
    unread: int  # no face, a blink or hidden eyes
    stray: int  # looks that went elsewhere
    median_deg: float | None = None
    median_px: float | None = None
    mean_px: float | None = None
    sd_deg: tuple[Number, Number] | None = None  # in yaw and pitch


class Calibration(Record):
    surfaces: Annotated[list[FittedSurface], Field(min_length=1)]
    fov_deg: Annotated[float, Field(gt=0, lt=180)]
    accuracy: Accuracy
    weights: Annotated[Weights, Field(max_length=5)]
    # These add the features of one particular network. Under any other, the plain weights serve.
    model_sha256: str | None = None
    model_weights: Weights | None = None

    def for_model(self, sha256: str) -> Self:
        return self if sha256 == self.model_sha256 else self.model_copy(update={"model_weights": None})

    def corrected_deg(self, cues: Cues) -> Floats:
        """The gaze in the levelled face."""
        rich, plain = self._matrices
        weights = rich if self.model_weights and len(rich) == len(cues.values) + 1 else plain
        corrected: Floats = cues.values[:2] + weights[0] + cues.values[: len(weights) - 1] @ weights[1:]
        return corrected

    @cached_property
    def _matrices(self) -> tuple[Floats, Floats]:
        return np.array(self.model_weights or self.weights), np.array(self.weights)
