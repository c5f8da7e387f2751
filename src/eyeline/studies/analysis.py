"""From participants' records to tables of trials, of fixations on faces, and of blocks by group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.events.detect import detect
from eyeline.files import printable
from eyeline.studies import blocks
from eyeline.studies.clocks import Recording, aligned
from eyeline.studies.design import Study
from eyeline.studies.participants import Outcome, Participant, Step
from eyeline.tables.writers import Columns, Name, Row, data_frame

EVERYONE, BOTH = "all", "both"
_WHICH: Columns = {"participant": Name, "trial": int, "experiment": Name, "level": Name, "correct": bool}
ANSWERS: Columns = {"participant": Name, "question": Name, "answer": Name}
TRIALS: Columns = _WHICH | {"keys": Name, "response_s": float, "onset_s": float, "offset_s": float}
TRIALS |= {"tracker": Name, "calibration_px": float, "tracked_share": float}
FIXATIONS: Columns = _WHICH | {"screen": Name, "face": Name, "place": int, "start_s": float, "duration_s": float}
FIXATIONS |= {"x_share": float, "y_share": float, "block": int}


@dataclass(frozen=True)
class Analysis:
    study: Study
    answers: pd.DataFrame
    trials: pd.DataFrame
    fixations: pd.DataFrame  # all that were on a face

    @property
    def counted(self) -> pd.DataFrame:
        """The fixations of correct trials, without the practice."""
        return self.fixations[self.fixations.correct & (self.fixations.level != "practice")]

    @property
    def groups(self) -> dict[str, set[str]]:
        """Everyone, and then those who gave each answer to each question that has choices."""
        chosen = self.answers[self.answers.question.isin([each.name for each in self.study.questions if each.choices])]
        by_answer = {f"{q}: {a}": set(rows.participant) for (q, a), rows in chosen.groupby(["question", "answer"])}
        return {EVERYONE: set(self.trials.participant), **by_answer}

    @property
    def blocks(self) -> pd.DataFrame:
        """49 rows for each group in each experiment, and in both together. Those without fixations are left out."""
        counted, tallies = self.counted, []
        for experiment, fixations in [(BOTH, counted), *counted.groupby("experiment", sort=False)]:
            for group, people in self.groups.items():
                if len(own := fixations[fixations.participant.isin(people)]):
                    named = {"experiment": experiment, "group": group, "viewers": own.participant.nunique()}
                    tallies.append(pd.DataFrame(named, range(blocks.COUNT)).join(blocks.tally(own)))
        return pd.concat(tallies, ignore_index=True) if tallies else pd.DataFrame(columns=["experiment", "group"])


def rows_of(
    participant: Participant, exports: Sequence[Recording], report: Callable[[InputError], object]
) -> tuple[list[Row], list[Row], list[Row]]:
    """One person's answers, trials and fixations. `exports` are their recordings from another tracker."""
    plan, trials, fixations = participant.plan(), list[Row](), list[Row]()
    timed = [recording for recording in exports if recording.is_unix]
    untimed = [recording for recording in exports if not recording.is_unix]
    sittings = [(dots.showings[0].onset_s, aligned(untimed, dots)) for dots in participant.dots()] if untimed else []
    unmatched = 0
    for number, step in enumerate(plan.steps, 1):
        try:
            outcome = participant.outcome(number)
        except InputError as problem:
            report(problem)
            continue
        if outcome is None:
            continue
        onset_s, offset_s = outcome.showings[0].onset_s, outcome.showings[-1].offset_s
        if outcome.tracker == "webcam":
            samples = np.array(outcome.gaze, float).reshape(-1, 3)
            gaze = _during([Recording(samples[:, 0], samples[:, 1:])], onset_s, offset_s)
        else:
            # An earlier sitting's shift would be a guess: the tracker may have been stopped in between.
            latest = [recording for start_s, recording in sittings if start_s <= onset_s][-1:]
            gaze = _during([*timed, *filter(None, latest)], onset_s, offset_s)
            unmatched += bool(exports) and gaze is None
        which = (participant.code, number, step.experiment, step.level, step.trial.is_right(outcome.keys))
        answer = (" ".join(map(str, outcome.keys)), outcome.response_s, onset_s, offset_s)
        tracked = None if gaze is None else float(np.isfinite(gaze.points_px[:, 0]).mean())
        trials.append((*which, *answer, outcome.tracker, outcome.calibration_px, tracked))
        fixations += [(*which, *row) for row in _on_faces(step, outcome, gaze)] if gaze else []
    if unmatched:
        cause = f"{unmatched} trials have no gaze: the export does not hold them, or the looks at the dots before them"
        report(InputError(printable(participant.folder), cause))
    return [(participant.code, *answer) for answer in plan.answers.items()], trials, fixations


def analysis(study: Study, people: Sequence[tuple[list[Row], list[Row], list[Row]]]) -> Analysis:
    tables = (
        data_frame((row for person in people for row in person[index]), columns)
        for index, columns in enumerate((ANSWERS, TRIALS, FIXATIONS))
    )
    return Analysis(study, *tables)


def _during(recordings: Sequence[Recording], onset_s: float, offset_s: float, margin_s: float = 1) -> Recording | None:
    """With a margin, so that a fixation which began before the faces is known for what it is."""
    for recording in recordings:
        before, start, stop, after = recording.time_s.searchsorted(
            [onset_s - margin_s, onset_s, offset_s, offset_s + margin_s]
        )
        if stop > start:
            return Recording(recording.time_s[before:after], recording.points_px[before:after], recording.screen_px)
    return None


def _on_faces(step: Step, outcome: Outcome, gaze: Recording) -> Iterator[Row]:
    """A fixation belongs to the screen on which it began. One that was left from the cross was not drawn by a face."""
    events = detect(gaze.time_s, gaze.on(outcome.screen_px))
    fixations = events.loc[events.kind == "fixation", ["start_s", "end_s", "x", "y"]].to_numpy(float).tolist()
    for (screen, faces), showing in zip(step.screens, outcome.showings, strict=True):
        for start_s, end_s, x_px, y_px in fixations:
            for place, (face, (left, top, right, bottom)) in enumerate(zip(faces, showing.boxes_px, strict=True), 1):
                if showing.onset_s <= start_s < showing.offset_s and left <= x_px < right and top <= y_px < bottom:
                    x, y = (x_px - left) / (right - left), (y_px - top) / (bottom - top)
                    times_s = start_s - showing.onset_s, min(end_s, showing.offset_s) - start_s
                    yield screen, face, place, *times_s, x, y, int(blocks.block_of(x, y))
