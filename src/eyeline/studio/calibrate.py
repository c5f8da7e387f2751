"""The Calibrate page: named profiles, enrolment, calibration, and a check on points that it never saw."""

from collections import defaultdict
from math import acos, degrees

import numpy as np
from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel

from eyeline.errors import EyelineError
from eyeline.media.frame import Frame
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.pipelines.enrol import Enrolment
from eyeline.pipelines.settings import Settings
from eyeline.profile import Profile, profile_names
from eyeline.records import Observation
from eyeline.scene.parts import PixelCount
from eyeline.studio.shared import Named, profile_file
from eyeline.surfaces.calibrator import Mark
from eyeline.surfaces.routine import DOT_S, Step, Walk, routine

router = APIRouter(prefix="/api/profiles")
CHECK_SHARES = [(0.25, 0.3), (0.75, 0.7), (0.7, 0.25), (0.3, 0.75), (0.55, 0.55)]


class Screen(BaseModel):
    screen_px: tuple[PixelCount, PixelCount]


@router.get("")
def profiles() -> list[dict[str, object]]:
    listed = ((name, Profile.at(profile_file(name))) for name in profile_names())
    return [
        {
            "name": name,
            "is_readable": profile is not None,
            "is_enrolled": bool(profile and profile.partner_deg),
            "accuracy": profile.calibration.accuracy if profile and profile.calibration else None,
        }
        for name, profile in listed
    ]


@router.get("/{name}")
def download(name: Named) -> FileResponse:
    Profile.load(profile_file(name))
    return FileResponse(profile_file(name), filename=f"{name}.json")


@router.delete("/{name}")
def delete(request: Request, name: Named) -> None:
    engine = request.app.state.engine
    if engine.choices.profile == name:
        engine.choose(engine.choices.model_copy(update={"profile": None}))
    profile_file(name).unlink(missing_ok=True)


@router.post("/{name}/enrol")
def enrol(request: Request, name: Named) -> None:
    request.app.state.engine.begin(_Enrolling(name))


@router.post("/{name}/calibrate")
def calibrate(request: Request, name: Named, screen: Screen) -> None:
    request.app.state.engine.begin(_Calibrating(name, screen.screen_px))


@router.post("/{name}/check")
def check(request: Request, name: Named, screen: Screen) -> None:
    request.app.state.engine.begin(_Checking(name, screen.screen_px))


class _Enrolling:
    def __init__(self, name: str) -> None:
        self._path, self._enrolment = profile_file(name), Enrolment()
        self.state: dict[str, object] = {"kind": "enrol", "hint": "Face the camera."}

    def update(self, frame: Frame, observation: Observation) -> bool:
        if self._enrolment.looks or observation.faces:
            if not self._enrolment.add(observation):
                self._enrolment.profile(self._path)
                return False
            self.state |= {"hint": self._enrolment.hint, "progress": self._enrolment.progress}
        return True


class Walking:
    def __init__(self, kind: str, steps: list[Step]) -> None:
        self._walk = Walk(steps)
        self.state: dict[str, object] = {"kind": kind, "hint": self._walk.hint}

    def update(self, frame: Frame, observation: Observation) -> bool:
        walk = self._walk
        if mark := walk.update(observation):
            self._add(observation, mark)
        if walk.is_done:
            self._finish()
        dot = walk.step and walk.step.mark.share
        self.state |= {"hint": walk.hint, "dot": dot, "settled": walk.settled, "progress": walk.progress}
        return not walk.is_done

    def _add(self, observation: Observation, mark: Mark) -> object:
        raise NotImplementedError

    def _finish(self) -> None:
        raise NotImplementedError


class _Calibrating(Walking):
    def __init__(self, name: str, screen_px: tuple[int, int]) -> None:
        self._path = profile_file(name)
        self._calibrator = calibrator_for(Settings(screen_px=screen_px), self._path)
        super().__init__("calibrate", routine(self._calibrator.stage))

    def _add(self, observation: Observation, mark: Mark) -> object:
        return self._calibrator.add(observation, mark)

    def _finish(self) -> None:
        self._calibrator.profile().save(self._path)


class _Checking(Walking):
    def __init__(self, name: str, screen_px: tuple[int, int]) -> None:
        profile = Profile.load(profile_file(name))
        if not profile.calibration:
            raise EyelineError(f"{name} has no calibration to check")
        settings = Settings(profile=profile, screen_px=screen_px)
        assert settings.stage
        self._aim, self._plate, self._screen_px = settings.aimer(), settings.stage.targets[0].plate, screen_px
        self._seen = defaultdict[tuple[float, float], list[tuple[float, ...]]](list)
        super().__init__("check", [Step(Mark(0, share), "", *DOT_S) for share in CHECK_SHARES])

    def _add(self, observation: Observation, mark: Mark) -> None:
        face = observation.main_face
        look = face and self._aim and self._aim(face, observation.time_s)
        if face and look and look.screen_px and look.aim == "eyes":
            shares = np.array([mark.share, np.divide(look.screen_px, self._screen_px)])
            sights = self._plate.lift(shares * self._plate.size_m) - face.head.position_m
            cosine = sights[0] @ sights[1] / np.linalg.norm(sights, axis=1).prod()
            self._seen[mark.share].append((*shares[1].tolist(), degrees(acos(min(cosine, 1)))))

    def _finish(self) -> None:
        if len(self._seen) < len(CHECK_SHARES) - 1:
            raise EyelineError("your eyes could not be read; face the camera, in more light")
        targets, seen = np.array(list(self._seen)), np.array([np.median(each, axis=0) for each in self._seen.values()])
        self.state |= {
            "points": [{"target": t, "seen": s} for t, s in zip(targets.tolist(), seen[:, :2].tolist(), strict=True)],
            "median_px": float(np.median(np.hypot(*((seen[:, :2] - targets) * self._screen_px).T))),
            "median_deg": float(np.median(seen[:, 2])),
        }
