"""What a user can choose about tracking, checked once for every command."""

from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import TypedDict, Unpack

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, printable
from eyeline.gaze.reader import DEFAULT_MODEL
from eyeline.geometry.camera import DEFAULT_FOV_DEG, Camera, fov_from_35mm_deg
from eyeline.media.calibration import read_calibration
from eyeline.profile import Profile


class Options(TypedDict, total=False):
    """The keywords that `Tracker` and every tracking function take."""

    camera: Camera | AnyPath | None  # or an OpenCV calibration file
    fov_deg: float | None  # across the picture's longer side
    model: AnyPath | None  # a fine-tuned gaze network
    profile: Profile | AnyPath | None  # from `enrol`; it applies to every face
    smooth: bool  # False gives each frame's own measurement


class Settings:
    def __init__(self, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__:
            raise TypeError(f"unknown option {unknown.pop()!r}")
        camera, self.fov_deg = options.get("camera"), options.get("fov_deg")
        if camera is not None and self.fov_deg is not None:
            raise EyelineError("give the camera's calibration or its field of view, not both")
        self.model = Path(options.get("model") or DEFAULT_MODEL)
        self.smooth = options.get("smooth", True)
        self.files = [self.model]
        if camera is None or isinstance(camera, Camera):
            self.camera = camera
        else:
            self.camera = read_calibration(Path(camera))
            self.files.append(Path(camera))
        profile = options.get("profile")
        if profile is None or isinstance(profile, Profile):
            self.profile = profile
        else:
            self.profile = Profile.load(profile)
            self.files.append(Path(profile))
        if self.fov_deg is not None:
            Camera.from_fov((1, 1), self.fov_deg)

    def camera_for(self, size_px: tuple[int, int], focal_35mm: float | None = None) -> Camera:
        if self.camera:
            return self.camera.resized(size_px)
        if self.fov_deg:
            return Camera.from_fov(size_px, self.fov_deg)
        if focal_35mm:
            return Camera.from_fov(size_px, fov_from_35mm_deg(size_px, focal_35mm), "exif")
        return Camera.from_fov(size_px, DEFAULT_FOV_DEG, "default")

    def describe(self) -> dict[str, object]:
        return {
            "camera": self.camera and asdict(self.camera),
            "fov_deg": self.fov_deg,
            "profile": self.profile and asdict(self.profile),
            "smooth": self.smooth,
            "model": printable(self.model.name),
            "model_sha256": sha256(self.model.read_bytes()).hexdigest(),
        }
