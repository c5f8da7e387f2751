"""A first draft of a study. An easy trial has like photos of one person and unlike people; a hard one the reverse."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from random import Random

import numpy as np

from eyeline.arrays import Floats
from eyeline.studies.design import LINEUP, Lineup, Pair, Question, Sets, Study, person

PRACTICE_TRIALS, TARGETS = 2, 2
CONSENT = """\
This study is about where people look when they recognise faces. You will see faces, and answer with the keyboard.

A camera or an eye tracker measures where on the screen you look. Those points, your answers and their times are \
kept on this computer under a code. This program stores no picture of you.

Taking part is voluntary. You may stop at any time without giving a reason. Press W to withdraw, or give the \
researcher your code later, and your records are erased.
"""
QUESTIONS = [
    Question(name="gender", text="What is your gender?", choices=["female", "male", "another"]),
    Question(name="vision", text="Are you wearing glasses or lenses?", choices=["neither", "glasses", "lenses"]),
]


def compose(title: str, features: Mapping[str, Floats], trials: int, seed: int) -> Study:
    """`trials` in each easy and hard set. The `features` of each stimulus tell how alike they are."""
    cast = _Cast(features, Random(seed))
    sets = {"practice": PRACTICE_TRIALS, "easy": trials, "hard": trials}
    pairs = {level: [cast.pair(level == "hard", n % 2 == 0) for n in range(count)] for level, count in sets.items()}
    lineups = {level: [cast.lineup(level == "hard") for _ in range(count)] for level, count in sets.items()}
    return Study(
        title=title,
        consent=CONSENT,
        question=QUESTIONS,
        verification=Sets[Pair](**pairs),
        identification=Sets[Lineup](**lineups),
    )


class _Cast:
    def __init__(self, features: Mapping[str, Floats], random: Random) -> None:
        self._features, self._random, self._uses = features, random, Counter[str]()
        self._photos = defaultdict[str, list[str]](list)
        for face in features:
            self._photos[person(face)].append(face)

    def pair(self, is_hard: bool, is_same: bool) -> Pair:
        (probe,) = self._targets(1)
        other = self._match(probe, is_hard) if is_same else self._foil(probe, is_hard, {person(probe)})
        return Pair(pair=(probe, other))

    def lineup(self, is_hard: bool) -> Lineup:
        targets = self._targets(TARGETS)
        faces = [self._match(target, is_hard) for target in targets]
        while len(faces) < LINEUP:
            faces.append(self._foil(targets[len(faces) % TARGETS], is_hard, set(map(person, faces))))
        return Lineup(targets=targets, lineup=self._random.sample(faces, LINEUP))

    def _targets(self, count: int) -> list[str]:
        """Of the people who have been seen least, since a familiar face is easier."""
        able = [name for name, photos in self._photos.items() if len(photos) > 1]
        chosen = sorted(self._random.sample(able, len(able)), key=self._uses.__getitem__)[:count]
        self._uses.update(chosen)
        return [self._random.choice(self._photos[name]) for name in chosen]

    def _match(self, face: str, is_hard: bool) -> str:
        return self._by_likeness(face, [each for each in self._photos[person(face)] if each != face])[-is_hard]

    def _foil(self, face: str, is_hard: bool, taken: set[str]) -> str:
        ranked = self._by_likeness(face, [each for each in self._features if person(each) not in taken])
        # The least seen of the nearest or furthest tenth, or the same odd face would be in every easy trial.
        suitable = (ranked if is_hard else ranked[::-1])[: len(ranked) // 10 + 1]
        foil = min(suitable, key=lambda each: self._uses[person(each)])
        self._uses[person(foil)] += 1
        return foil

    def _by_likeness(self, face: str, others: list[str]) -> list[str]:
        return sorted(others, key=lambda other: np.abs(self._features[other] - self._features[face]).sum())
