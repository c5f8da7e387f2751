"""The user's table of question times, and the cues of each question."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.files import AnyPath, printable
from eyeline.reviews.moments import Moment, Shot
from eyeline.tables.reader import conformed, read_table
from eyeline.tables.writers import Columns, Name

MAX_QUESTIONS = 5000
_TIMED = ("", "_s", "_at", "_time", "_time_s", "_sec", "_seconds", "_mm_ss", "_h_mm_ss", "_hh_mm_ss")
_SPELLINGS = {
    "question": ["question", "item", "q"],
    "shown_s": [word + end for word in ("shown", "asked", "start") for end in _TIMED] + ["time", "time_s"],
    "answered_s": [word + end for word in ("answered", "end") for end in _TIMED],
    "cheated": ["cheated", "cheating", "label"],
}
_CLOCK = re.compile(r"'?(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_SPOKEN = re.compile(r"(?=\d+ *[hm])(?:(\d+) *h *)?(?:(\d+) *m(?:in)? *)?(?:(\d+(?:[.,]\d+)?) *s(?:ec)?)?", re.I)
# An answer is slow at this many times the person's median delay, if that is also this much longer.
SLOW_RATIO, SLOW_EXTRA_S = 2.5, 10.0


def read_questions(path: AnyPath, length_s: float | None = None) -> pd.DataFrame:
    """`question`, `shown_s`, `answered_s` and `cheated`, in order of time. Without answers, each ends at the next."""
    source = printable(path)
    kinds: Columns = {name: bool if key == "cheated" else Name for key, names in _SPELLINGS.items() for name in names}
    try:
        table = read_table(path, {}, kinds)
    except InputError as error:
        if not error.cause.startswith("has no header"):
            raise
        table = pd.DataFrame()
    found = {key: next((name for name in names if name in table), None) for key, names in _SPELLINGS.items()}
    if not found["shown_s"]:
        raise InputError(source, "has no column `shown`; its header should be like question,shown,answered")
    if not 0 < len(table) <= MAX_QUESTIONS:
        raise InputError(source, f"has {len(table)} questions; it should have from 1 to {MAX_QUESTIONS}")
    questions = _seconds(pd.DataFrame({key: table[name] for key, name in found.items() if name}), source)
    _refuse(questions["shown_s"].isna(), source, "the question has no time at which it was shown")
    _refuse(questions["shown_s"] < 0, source, "the time is before the video's start")
    questions = questions.sort_values("shown_s", kind="stable")
    if "answered_s" not in questions:
        questions["answered_s"] = questions["shown_s"].shift(-1)
    _refuse(questions["answered_s"] < questions["shown_s"], source, "the answer comes before its question")
    # A recording may stop early, but not before half of the exam.
    if length_s and (is_late := questions["shown_s"] > length_s).mean() >= 0.5:
        cause = "count from the video's start, and check that a spreadsheet has not turned mm:ss into hh:mm:00"
        _refuse(is_late, source, f"the time is past the video's end, at {length_s:.0f} s; {cause}")
    questions = questions.reindex(columns=list(_SPELLINGS)).reset_index(drop=True)
    numbers = pd.Series(questions.index + 1).astype("string")
    return questions.astype({"cheated": "boolean"}).assign(
        question=questions["question"].astype("string").fillna(numbers)
    )


def _seconds(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Clock times are read here, and plain numbers as in any other table."""

    def clock_s(text: object) -> float:
        if match := _CLOCK.fullmatch(str(text)) or _SPOKEN.fullmatch(str(text)):
            hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
            return 3600 * hours + 60 * minutes + seconds
        return np.nan

    cells = table.filter(like="_s")
    clocks_s = cells.map(clock_s).astype(float)
    try:
        plain_s = conformed(cells.mask(clocks_s.notna()), dict.fromkeys(cells.columns, float), source=source)
    except InputError as error:
        raise InputError(source, f"{error.cause}; give seconds, mm:ss or h:mm:ss") from error
    return table.assign(**{name: clocks_s[name].fillna(plain_s[name]) for name in cells.columns})


def _refuse(is_bad: pd.Series, source: str, cause: str) -> None:
    if is_bad.any():
        raise InputError(source, f"line {is_bad.idxmax()}: {cause}")


def cues(questions: pd.DataFrame, samples: pd.DataFrame, moments: list[Moment]) -> pd.DataFrame:
    """Each question with its delay, the head's turn, the brows' lowering, and the time spent looking away."""
    away_s = np.array([(m.start_s, m.end_s) for m in moments if m.kind == "look_away"]).reshape(-1, 2)
    rows = []
    for shown_s, answered_s in questions[["shown_s", "answered_s"]].to_numpy():
        during = samples[samples["time_s"].between(shown_s, answered_s)]
        turn_deg = (during["turn_deg"] ** 2).mean() ** 0.5
        spent_s = np.diff(away_s.clip(shown_s, answered_s)).sum() if pd.notna(turn_deg) else np.nan
        rows.append((answered_s - shown_s, turn_deg, during["brow_lowering"].mean(), spent_s))
    return questions.join(pd.DataFrame(rows, columns=["delay_s", "head_turn_deg", "brow_lowering", "away_s"]).round(3))


def slow_answers(cues: pd.DataFrame, samples: pd.DataFrame) -> Iterator[Moment]:
    if cues["delay_s"].count() < 4:
        return
    usual_s = cues["delay_s"].median()
    for row in cues[cues["delay_s"] >= max(SLOW_RATIO * usual_s, usual_s + SLOW_EXTRA_S)].to_dict("records"):
        during_s = samples["time_s"][samples["time_s"].between(row["shown_s"], row["answered_s"])]
        picks_s = during_s.quantile([0.1, 0.5, 0.9], interpolation="nearest").dropna().unique()
        evidence = f"Question {row['question']} took {row['delay_s']:.0f} s; this person's median is {usual_s:.0f} s."
        shots = tuple(Shot(float(time_s), "during") for time_s in picks_s)
        yield Moment("slow_answer", row["shown_s"], row["answered_s"], row["delay_s"], evidence, shots)
