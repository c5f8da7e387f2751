"""The Study page. It is sent pictures without names, and learns whether an answer was right only after practice."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from PIL import Image
from pydantic import BaseModel, StringConstraints

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, home, printable
from eyeline.photo import data_url, read_rgb
from eyeline.studies.design import FILE, STIMULI, Study
from eyeline.studies.participants import Dots, Outcome, Participant, Response
from eyeline.studio.calibrate import Screen
from eyeline.studio.study_gaze import Calibrating, Recorder

router = APIRouter(prefix="/api/studies")


class Studies:
    """Where the studies are, and who is before the camera. A calibration is kept only here, for one sitting."""

    def __init__(self, given: AnyPath | None) -> None:
        self._given = [Path(given).resolve()] if given else []
        self.sitter: Path | None = None
        self.calibrating: Calibrating | None = None
        self.recorder: Recorder | None = None

    def folders(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in (*self._given, *sorted(path.parent for path in home().glob(f"studies/*/{FILE}"))):
            found.setdefault(printable(folder.name), folder)
        return found

    def seat(self, sitter: Path | None, calibrating: Calibrating | None = None) -> None:
        self.sitter, self.calibrating, self.recorder = sitter, calibrating, None


def _folder(request: Request, name: str) -> Path:
    folders: dict[str, Path] = request.app.state.studies.folders()
    if name not in folders:
        raise EyelineError(f"there is no study {name}")
    return folders[name]


Folder = Annotated[Path, Depends(_folder)]


def _participant(folder: Folder, code: str) -> Participant:
    return Participant(folder, code)


Person = Annotated[Participant, Depends(_participant)]


def _seated(request: Request, participant: Person) -> Studies:
    studies: Studies = request.app.state.studies
    if studies.sitter != participant.folder:
        raise EyelineError(f"the sitting of {participant.code} has ended; choose Continue to begin another")
    return studies


Sitting = Annotated[Studies, Depends(_seated)]


class Consent(BaseModel):
    consent: str  # the text that was agreed to
    answers: dict[str, Annotated[str, StringConstraints(max_length=2000)]]


@router.get("")
def studies(request: Request) -> list[dict[str, object]]:
    return [{"name": name, **_described(folder)} for name, folder in request.app.state.studies.folders().items()]


@router.post("/{name}")
def admit(folder: Folder, given: Consent) -> str:
    study = Study.load(folder)
    if given.consent != study.consent:
        raise EyelineError("the consent text has changed since it was shown; start again")
    return Participant.admit(folder, study, given.answers).code


@router.delete("/{name}/{code}")
def withdraw(request: Request, participant: Person) -> None:
    if request.app.state.studies.sitter == participant.folder:
        request.app.state.studies.seat(None)
        request.app.state.engine.begin(None)
    participant.withdraw()


@router.post("/{name}/{code}/calibrate")
def calibrate(request: Request, participant: Person, screen: Screen) -> None:
    request.app.state.studies.seat(participant.folder, calibrating := Calibrating(screen.screen_px))
    request.app.state.engine.begin(calibrating)


@router.post("/{name}/{code}/dots")
def dots(request: Request, participant: Person, shown: Dots) -> None:
    participant.add_dots(shown)
    request.app.state.studies.seat(participant.folder)


@router.post("/{name}/{code}/next")
def next_trial(request: Request, folder: Folder, participant: Person, sitting: Sitting) -> dict[str, object] | None:
    steps, number = participant.plan().steps, participant.next_number()
    if number > len(steps):
        return None
    step, study = steps[number - 1], Study.load(folder)
    if sitting.calibrating:
        sitting.recorder = sitting.calibrating.recorder()
        request.app.state.engine.begin(sitting.recorder)
    seconds = {"pair": study.pair_s, "target": study.target_s, "lineup": None}
    return {
        "number": number,
        "experiment": step.experiment,
        "is_practice": step.level == "practice",
        "keys": step.keys,
        "cross_s": study.cross_s,
        "screens": [
            {"kind": kind, "seconds": seconds[kind], "faces": [_picture(folder / STIMULI / face) for face in faces]}
            for kind, faces in step.screens
        ],
    }


@router.post("/{name}/{code}/trials/{number}")
def answer(participant: Person, sitting: Sitting, number: int, response: Response) -> bool | None:
    """Whether it was right, if it was practice."""
    gaze = sitting.recorder.record() if sitting.recorder else {"tracker": "other"}
    step = participant.add_outcome(number, Outcome.from_record({**response.record(), **gaze}))
    return step.trial.is_right(response.keys) if step.level == "practice" else None


def _described(folder: Path) -> dict[str, object]:
    people = [
        {"code": each.code, "done": each.next_number() - 1, "total": len(each.plan().steps) if each.is_readable else 0}
        for each in Participant.all_in(folder)
    ]
    try:
        shown = Study.load(folder).model_dump(include={"title", "consent", "questions"})
    except EyelineError as error:
        shown = {"error": str(error)}
    return {**shown, "participants": people}


def _picture(path: Path) -> str:
    """Only its pixels, since a file's name or metadata may tell who it is."""
    return data_url(Image.fromarray(read_rgb(path)), "PNG", compress_level=1)
