"""What a user can choose about tracking, checked once for every command."""

from dataclasses import asdict
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, printable, read_bytes
from eyeline.gaze.reader import DEFAULT_MODEL
from eyeline.geometry.camera import DEFAULT_FOV_DEG, Camera, fov_from_35mm_deg
from eyeline.inference import CPU, check_device
from eyeline.media.calibration import read_calibration
from eyeline.profile import Profile, profile_path

if TYPE_CHECKING:
    from eyeline.scene import Scene
    from eyeline.surfaces.aim import Aimer
    from eyeline.surfaces.stage import Stage

MAX_MODEL_MEGABYTES = 2000  # ONNX's own limit


class Options(TypedDict, total=False):
    """The keywords that `Tracker` and every tracking function take."""

    camera: Camera | AnyPath | None  # or an OpenCV calibration file
    fov_deg: float | None  # across the picture's longer side
    model: AnyPath | None  # a fine-tuned gaze network
    profile: Profile | AnyPath | None  # from `calibrate` or `enrol`, or its name; it applies to every face
    scene: "Scene | AnyPath | None"  # the surfaces that people look at
    screen_px: tuple[int, int] | None  # the screen's size, if it is not what the profile or the scene says
    device: str  # what runs the networks; `doctor` lists those that there are
    smooth: bool  # False gives each frame's own measurement


class Settings:
    def __init__(self, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__:
            raise TypeError(f"unknown option {unknown.pop()!r}")
        camera, self.fov_deg = options.get("camera"), options.get("fov_deg")
        if camera is not None and self.fov_deg is not None:
            raise EyelineError("give the camera's calibration or its field of view, not both")
        self.model = Path(options.get("model") or DEFAULT_MODEL)
        if options.get("model"):
            _ = self.model_sha256  # a pipe or an endless file is refused here, before a thread waits on it
        self.smooth = options.get("smooth", True)
        self.device = options.get("device", CPU).lower()
        check_device(self.device)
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
            self.files.append(profile_path(profile))
        if self.fov_deg is not None:
            Camera.from_fov((1, 1), self.fov_deg)
        # With depth: for each face, the runs of frames in which its distance had to be estimated after all.
        self.unmeasured: dict[int, list[list[int]]] | None = None
        self.scene: Scene | None = None
        self.stage: Stage | None = None
        self._calibration = self.profile.calibration if self.profile else None
        if options.get("scene") or options.get("screen_px") or self._calibration:
            self._set_stage(options.get("scene"), options.get("screen_px"))

    def _set_stage(self, scene: "Scene | AnyPath | None", screen_px: tuple[int, int] | None) -> None:
        # These bring pydantic and Shapely, which a plain run should not wait for.
        from eyeline.scene import Scene
        from eyeline.surfaces.stage import Stage

        if scene is None or isinstance(scene, Scene):
            self.scene = scene
        else:
            self.scene = Scene.load(scene)
            self.files.append(Path(scene))
        if self.scene:
            self.files += [surface.picture for surface in self.scene.surfaces if surface.picture]
        self._calibration = self._calibration and self._calibration.for_model(self.model_sha256)
        self.stage = Stage(self.scene, self._calibration, screen_px)
        if self.camera is None and self.fov_deg is None:
            # A calibration's distances hold only under the field of view that it was made with.
            mount = self._calibration or (self.scene.camera if self.scene else None)
            self.fov_deg = mount.fov_deg if mount else None

    @cached_property
    def model_sha256(self) -> str:
        return sha256(read_bytes(self.model, MAX_MODEL_MEGABYTES, "network")).hexdigest()

    def aimer(self) -> "Aimer | None":
        if self.stage is None:
            return None
        from eyeline.surfaces.aim import Aimer

        return Aimer(self.stage, self._calibration)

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
            "profile": self.profile and self.profile.record(),
            "scene": self.scene and self.scene.record(),
            "screen_px": self.stage and self.stage.screen_px,
            "smooth": self.smooth,
            "device": self.device,
            "model": printable(self.model.name),
            "model_sha256": self.model_sha256,
            **({} if self.unmeasured is None else {"depth": {"unmeasured_frames": self.unmeasured}}),
        }
