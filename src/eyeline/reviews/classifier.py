"""How well a support vector machine predicts the user's own labels from the cues. No model is kept."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from eyeline.errors import EyelineError
from eyeline.extras import need
from eyeline.tables.writers import Columns, Name

CUES = ["delay_s", "head_turn_deg", "brow_lowering"]
COLUMNS: Columns = {"person": Name, **dict.fromkeys(CUES, float), "cheated": bool}
FOLDS = LEAST_OF_EACH = 5
MAX_ROWS = 20_000  # the fit's time grows with their square


class Fit(NamedTuple):
    accuracy: float  # on held-out questions
    balanced_accuracy: float  # the mean of the two labels' own accuracies; a guess gets 0.5
    majority_rate: float  # the accuracy of always giving the commoner label
    questions: int
    people: int
    left_out: int  # labelled questions that lack a cue

    def __str__(self) -> str:
        held = f"of {self.people} people, with people held out"
        if self.people == 1:
            held = "of one person, so it says nothing about anyone else"
        return (
            f"Cross-validated accuracy is {self.accuracy:.1%}, where always giving the commoner label scores "
            f"{self.majority_rate:.1%}. Balanced accuracy is {self.balanced_accuracy:.1%}, where a guess scores 50%. "
            f"That is over {self.questions} questions {held}."
            + (f" Left out for lack of a cue: {self.left_out}." if self.left_out else "")
        )


def require() -> None:
    need("sklearn", "learn")


def cross_validate(table: pd.DataFrame) -> Fit:
    """The predictors are delay, head pose, confusion, and the product of confusion and delay."""
    require()
    labelled = table.dropna(subset="cheated")
    rows = labelled.dropna(subset=CUES)
    labels, people = rows["cheated"].to_numpy(bool), rows["person"].factorize(use_na_sentinel=False)[0]
    if min(yes := labels.sum(), no := (~labels).sum()) < LEAST_OF_EACH:
        raise EyelineError(f"a fit needs {LEAST_OF_EACH} measured questions of each label, not {yes} yes and {no} no")
    if len(rows) > MAX_ROWS:
        raise EyelineError(f"{len(rows)} questions are past the limit of {MAX_ROWS} for a fit")
    delay_s, turn_deg, lowering = rows[CUES].to_numpy(float).T
    cues = np.column_stack([np.log1p(delay_s.clip(0)), turn_deg, lowering])

    selection, count = need("sklearn.model_selection", "learn"), len(set(people))
    if count > 1:
        folds = selection.GroupKFold(min(count, 2 * FOLDS)).split(cues, labels, people)
    else:
        folds = selection.StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(cues, labels)
    guesses = np.zeros_like(labels)
    for taught, held in folds:
        scaled = (cues - cues[taught].mean(axis=0)) / (cues[taught].std(axis=0) + 1e-9)
        terms = np.column_stack([scaled, scaled[:, 0] * scaled[:, 2]])
        if len(set(labels[taught])) == 1:
            guesses[held] = labels[taught][0]
        else:
            guesses[held] = need("sklearn.svm", "learn").SVC().fit(terms[taught], labels[taught]).predict(terms[held])
    accuracy = float(np.mean(guesses == labels))
    balanced = float(need("sklearn.metrics", "learn").balanced_accuracy_score(labels, guesses))
    return Fit(accuracy, balanced, float(max(yes, no) / len(rows)), len(rows), count, len(labelled) - len(rows))
