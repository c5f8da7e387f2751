"""A participant's folder: their consent and plan, and a file for each trial that they have answered."""

import json
import re
import shutil
from collections import Counter
from datetime import datetime
from itertools import count
from pathlib import Path
from random import Random
from typing import Literal, Self, TypeVar

from pydantic import Field

from eyeline.documents import Number, Record, check_format
from eyeline.errors import EyelineError, InputError
from eyeline.files import discard_drafts, drafted, printable, read_text, writing
from eyeline.scene.parts import PixelCount
from eyeline.studies.design import Experiment, Level, Lineup, Pair, Study

FOLDER, RESULTS = "participants", "results"
RESULT_FILES = "analysis.html answers.csv trials.csv fixations.csv blocks.csv recognition.html recognition.csv".split()
CODE = re.compile(r"P[0-9]{3,6}")
LATIN_SQUARE: tuple[tuple[Level, Level], ...] = (("easy", "hard"), ("hard", "easy"))
FORMAT, FORMAT_VERSION, MAX_MEGABYTES = "eyeline-participant", 1, 100
ScreenSize = tuple[PixelCount, PixelCount]
R = TypeVar("R", bound=Record)


class Step(Record):
    experiment: Experiment
    level: Level
    trial: Pair | Lineup

    @property
    def screens(self) -> list[tuple[str, list[str]]]:
        """Each screen's kind and faces, in the order of showing."""
        if isinstance(self.trial, Pair):
            return [("pair", list(self.trial.pair))]
        return [*(("target", [face]) for face in self.trial.targets), ("lineup", self.trial.lineup)]

    @property
    def keys(self) -> tuple[int, int]:
        """How many answer it, and the highest."""
        return (1, 4) if isinstance(self.trial, Pair) else (len(self.trial.targets), len(self.trial.lineup))


class Plan(Record):
    """Fixed at consent, so that a later edit of the study cannot change what a record means."""

    consent: str
    consented_at: datetime
    answers: dict[str, str]
    latin_row: int
    steps: list[Step]


class Showing(Record):
    """Times are Unix seconds. A box is left, top, right and bottom on the screen."""

    onset_s: Number
    offset_s: Number
    boxes_px: list[tuple[Number, Number, Number, Number]]


class Response(Record):
    keys: list[int]
    response_s: Number  # from when an answer could be given
    screen_px: ScreenSize
    showings: list[Showing]


class Outcome(Response):
    tracker: Literal["webcam", "other"]
    calibration_px: Number | None = None
    gaze: list[tuple[Number, Number | None, Number | None]] = Field(default=[])  # time, x and y


class Dots(Record):
    """Shown at the start of a sitting, so that another tracker's clock can be found from the looks at them."""

    screen_px: ScreenSize
    showings: list[Showing] = Field(min_length=5, max_length=50)


class Participant:
    def __init__(self, study_folder: Path, code: str) -> None:
        self.code, self._study_folder, self.folder = code, study_folder, study_folder / FOLDER / code
        if not CODE.fullmatch(code) or not self.folder.is_dir() or not any(self.folder.iterdir()):
            raise InputError(printable(study_folder), f"has no participant {code}")

    @classmethod
    def all_in(cls, study_folder: Path) -> list[Self]:
        folders = sorted(path.parent for path in study_folder.glob(f"{FOLDER}/*/plan.json"))
        return [cls(study_folder, folder.name) for folder in folders if CODE.fullmatch(folder.name)]

    @classmethod
    def admit(cls, study_folder: Path, study: Study, answers: dict[str, str]) -> Self:
        """Someone who has consented. They get the row of the Latin square that has the fewest people."""
        choices = {question.name: question.choices for question in study.questions}
        for name, answer in answers.items():
            if name not in choices or (choices[name] and answer not in choices[name]):
                raise EyelineError(f"{answer!r} is no answer to the question {name!r}")
        rows = Counter(each.plan().latin_row for each in cls.all_in(study_folder) if each.is_readable)
        row = min(range(len(LATIN_SQUARE)), key=rows.__getitem__)
        folder = _new_folder(study_folder / FOLDER)
        random, steps = Random(folder.name), list[Step]()
        for experiment in ("verification", "identification"):
            for level in ("practice", *LATIN_SQUARE[row]):
                trials = getattr(getattr(study, experiment), level)
                steps += [Step(experiment=experiment, level=level, trial=t) for t in random.sample(trials, len(trials))]
        now = datetime.now().astimezone()
        plan = Plan(consent=study.consent, consented_at=now, answers=answers, latin_row=row, steps=steps)
        _write(folder / "plan.json", plan)
        return cls(study_folder, folder.name)

    def plan(self) -> Plan:
        return _read(self.folder / "plan.json", Plan)

    @property
    def is_readable(self) -> bool:
        try:
            return bool(self.plan())
        except InputError:
            return False

    def next_number(self, kind: str = "trial") -> int:
        return next(number for number in count(1) if not self._file(kind, number).exists())

    def outcome(self, number: int) -> Outcome | None:
        path = self._file("trial", number)
        return _read(path, Outcome) if path.exists() else None

    def dots(self) -> list[Dots]:
        return [_read(self._file("dots", number), Dots) for number in range(1, self.next_number("dots"))]

    def add_dots(self, dots: Dots) -> None:
        _write(self._file("dots", self.next_number("dots")), dots)

    def add_outcome(self, number: int, outcome: Outcome) -> Step:
        steps = self.plan().steps
        if number != self.next_number() or number > len(steps):
            raise EyelineError(f"trial {number} is not the next one of {self.code}; is the study open in another tab?")
        step, keys = steps[number - 1], outcome.keys
        wanted, highest = step.keys
        if not len(keys) == len(set(keys) & set(range(1, highest + 1))) == wanted:
            raise EyelineError(f"the answer should be {wanted} of the numbers 1 to {highest}")
        if [len(showing.boxes_px) for showing in outcome.showings] != [len(faces) for _, faces in step.screens]:
            raise EyelineError("the answer does not say where each face was shown")
        _write(self._file("trial", number), outcome)
        return step

    def withdraw(self) -> None:
        """Erase their records, and the results that drew on them. The empty folder keeps their code from reuse."""
        results = [self._study_folder / RESULTS / name for name in RESULT_FILES]
        discard_drafts(results)  # those of an analysis that was killed
        for path in results:
            path.unlink(missing_ok=True)
        with writing(self.folder):
            shutil.rmtree(self.folder)
        self.folder.mkdir()

    def _file(self, kind: str, number: int) -> Path:
        return self.folder / f"{kind}-{number:03}.json"


def _new_folder(parent: Path) -> Path:
    taken = [int(path.name[1:]) for path in parent.glob("P*") if CODE.fullmatch(path.name)]
    folder = parent / f"P{max(taken, default=0) + 1:03}"
    folder.mkdir(parents=True)
    return folder


def _write(path: Path, record: Record) -> None:
    with drafted(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **record.record()}))


def _read(path: Path, kind: type[R]) -> R:
    try:
        record = json.loads(read_text(path, MAX_MEGABYTES, "participant's record"))
    except (ValueError, RecursionError) as error:
        raise InputError(printable(path), f"is damaged: {error}") from error
    return kind.from_record(check_format(record, FORMAT, FORMAT_VERSION, printable(path)), printable(path))
