"""`study.toml`: what participants are told, asked and shown."""

import json
import os
import tomllib
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

import tomli_w
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from eyeline.documents import Record, check_format
from eyeline.errors import InputError
from eyeline.files import printable, read_text

FILE, STIMULI = "study.toml", "stimuli"
FORMAT, FORMAT_VERSION = "eyeline-study", 1
MAX_MEGABYTES, MAX_TRIALS, MAX_QUESTIONS = 2, 500, 50
LINEUP = 6
Level = Literal["practice", "easy", "hard"]
Experiment = Literal["verification", "identification"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Seconds = Annotated[float, Field(gt=0, le=120)]
T = TypeVar("T")


def _stimulus(name: str) -> str:
    path = PurePosixPath(name.strip().replace("\\", "/"))
    if len(path.parts) < 2 or path.is_absolute() or ".." in path.parts or ":" in path.parts[0]:
        raise ValueError(f"{name!r} should be a person's folder and a picture in it, such as ada/1.png")
    return str(path)


Face = Annotated[str, AfterValidator(_stimulus)]


def person(face: str) -> str:
    return face.partition("/")[0].casefold()


class Question(Record):
    name: Text
    text: Text
    choices: list[Text] = Field(default=[], max_length=50)  # without any, the answer is typed, and makes no groups


class Pair(Record):
    pair: tuple[Face, Face]

    def is_right(self, keys: list[int]) -> bool:
        """Ratings 1 and 2 say "the same"."""
        return (keys[0] <= 2) == (person(self.pair[0]) == person(self.pair[1]))


class Lineup(Record):
    targets: list[Face] = Field(min_length=1, max_length=3)
    lineup: list[Face] = Field(min_length=LINEUP, max_length=LINEUP)

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        people, wanted = set(map(person, self.lineup)), set(map(person, self.targets))
        if len(people) < LINEUP or len(wanted) < len(self.targets) or not wanted <= people:
            raise ValueError("needs six different people in its `lineup`, and each of its `targets` once among them")
        return self

    def is_right(self, keys: list[int]) -> bool:
        return {person(self.lineup[key - 1]) for key in keys} == set(map(person, self.targets))


class Sets(Record, Generic[T]):
    practice: list[T] = Field(default=[], max_length=MAX_TRIALS)
    easy: list[T] = Field(default=[], max_length=MAX_TRIALS)
    hard: list[T] = Field(default=[], max_length=MAX_TRIALS)

    @property
    def trials(self) -> list[T]:
        return [*self.practice, *self.easy, *self.hard]


class Study(Record):
    title: Text
    consent: Text
    cross_s: Seconds = 1.0
    pair_s: Seconds = 5.0
    target_s: Seconds = 3.0
    questions: list[Question] = Field(default=[], alias="question", max_length=MAX_QUESTIONS)
    verification: Sets[Pair] = Sets[Pair]()
    identification: Sets[Lineup] = Sets[Lineup]()

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if len({question.name for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same `name`")
        if not self.faces:
            raise ValueError("has no trials under [verification] or [identification]")
        return self

    @property
    def faces(self) -> set[str]:
        paired = {face for trial in self.verification.trials for face in trial.pair}
        return paired | {face for trial in self.identification.trials for face in (*trial.targets, *trial.lineup)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        name = printable(folder / FILE)
        try:
            record = tomllib.loads(read_text(folder / FILE, MAX_MEGABYTES, "study"))
        except (ValueError, RecursionError) as error:
            raise InputError(name, f"not a study in TOML: {error}") from error
        study = cls.from_record(check_format(record, FORMAT, FORMAT_VERSION, name), name)
        for face in sorted(study.faces):
            if not os.path.isfile(folder / STIMULI / face):  # noqa: PTH113  # `Path` raises on an overlong name
                raise InputError(name, f"names {face}, which is not in {STIMULI}/")
        return study

    def toml(self) -> str:
        """With a line a trial, for people to edit."""
        fields: dict[str, Any] = {"format": FORMAT, "format_version": FORMAT_VERSION, **self.record()}
        questions = fields.pop("question")
        experiments = {name: fields.pop(name) for name in ("verification", "identification")}
        lines = [tomli_w.dumps(fields, multiline_strings=True)]
        lines += [f"[[question]]\n{tomli_w.dumps(question)}" for question in questions]
        for name, sets in experiments.items():
            lines.append(f"[{name}]")
            for level, trials in sets.items():
                lines += [f"{level} = [", *(f"  {{ {_inline(trial)} }}," for trial in trials), "]"]
            lines.append("")
        return "\n".join(lines)


def _inline(trial: dict[str, list[str]]) -> str:
    return ", ".join(f"{key} = {json.dumps(faces, ensure_ascii=False)}" for key, faces in trial.items())
