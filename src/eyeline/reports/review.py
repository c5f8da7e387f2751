"""The pages of `review exam` and `review swap`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from markupsafe import Markup

from eyeline.reports import charts, page, words
from eyeline.reports.charts import Lane
from eyeline.reports.page import Column
from eyeline.reports.review_stills import Footage, stills
from eyeline.reviews import swap
from eyeline.reviews.classifier import Fit
from eyeline.reviews.exam import Sitting
from eyeline.reviews.moments import Moment, Shot

MAX_PICTURED, MAX_LISTED, MAX_FACES = 60, 2000, 8
KINDS = {
    "look_away": ("Look away", "c2"),
    "absent": ("No face", "c7"),
    "second_face": ("Second face", "c4"),
    "slow_answer": ("Slow answer", "c3"),
    "gap": ("Gap in the recording", "other"),
    "identity_change": ("Unlike itself", "c2"),
    "unlike_reference": ("Unlike the references", "c4"),
}
BROWS_LOWERED = 1.5  # percent of the span of the eyes


def exam_page(
    footage: Footage,
    sitting: Sitting,
    moments: Sequence[Moment],
    cues: pd.DataFrame | None,
    fit: Fit | None,
    unfitted: str | None,
) -> str:
    samples = sitting.samples
    kinds = ["look_away", "absent", "second_face", *["slow_answer"] * (cues is not None)]
    kinds += {moment.kind for moment in moments} & {"gap"}
    lanes = [_lane(moments, kind, state) for state, kind in enumerate(kinds)]
    lowered = samples[samples["brow_lowering"].rolling(5, center=True, min_periods=3).median() > BROWS_LOWERED]
    start_s, duration_s = lowered[["time_s", "duration_s"]].to_numpy().T
    lanes.append(Lane("Brows (weak)", start_s, duration_s, np.full(len(lowered), len(kinds))))
    read_s = samples["duration_s"][samples["gaze_yaw_deg"].notna()].sum()
    figures = [(KINDS[kind][0], words.count(sum(moment.kind == kind for moment in moments))) for kind in kinds]
    return _render(
        "review-exam.html",
        footage,
        moments,
        {"usual": list(filter(None, [sitting.usual])), "pictures": sitting.pictures[:MAX_FACES]},
        is_close=False,
        figures=[("Eyes read", words.percent(read_s / footage.length_s)), *figures],
        timeline=charts.timeline(lanes, [*map(KINDS.__getitem__, kinds), ("Brows lowered", "c5")], footage.length_s),
        sitting=sitting,
        is_poorly_read=read_s < footage.length_s / 2,
        questions=None if cues is None else _questions(cues),
        fit=fit,
        unfitted=unfitted,
    )


def swap_page(
    footage: Footage,
    traces: Sequence[swap.Trace],
    scores: pd.DataFrame,
    moments: Sequence[Moment],
    references: int,
    head_pose: bool,
) -> str:
    shown = sorted(traces, key=lambda trace: -trace.read_s)[:MAX_FACES]
    longest_s, two_places = shown[0].read_s if shown else 0, "{:.2f}".format
    columns = {
        "face": Column("Face"),
        "read_s": Column("Read for", words.duration),
        "change": Column("Furthest from itself", two_places),
        "reference": Column("Furthest from the references", two_places),
        "unsteadiness": Column("Usual step", two_places),
    }
    return _render(
        "review-swap.html",
        footage,
        moments,
        {"usual": [trace.usual._replace(caption=f"face {trace.subject}") for trace in shown]},
        is_close=True,
        figures=[
            ("Face read", words.percent(min(longest_s / footage.length_s, 1))),
            ("Reference photos", words.count(references)),
            ("Moments", words.count(len(moments) if traces else None)),
        ],
        plots=[plot for trace in shown for plot in _plots(trace, footage.length_s)],
        ticks=charts.time_ticks(footage.length_s),
        scores=page.table(scores, columns) if traces else None,
        references=references,
        head_pose=head_pose,
        limits=swap,
    )


def _render(
    template: str,
    footage: Footage,
    moments: Sequence[Moment],
    shots: dict[str, list[Shot]],
    is_close: bool,
    figures: list[tuple[str, str]],
    **context: object,
) -> str:
    # Each kind's longest come first, so that many looks away do not crowd out one second face.
    ranks = pd.Series([m.duration_s for m in moments]).groupby([m.kind for m in moments]).rank("first", ascending=False)
    pictured = [moments[index] for index in sorted(ranks.sort_values().index[:MAX_PICTURED])]
    wanted = [*(shot for moment in pictured for shot in moment.shots), *(s for some in shots.values() for s in some)]
    rest = [(KINDS[m.kind][0], m.start_s, m.duration_s, m.evidence) for m in moments if m not in pictured]
    columns = {
        "kind": Column("Kind"),
        "start_s": Column("From", _clock),
        "duration_s": Column("For", words.duration),
        "evidence": Column("Evidence"),
    }
    return page.render(
        template,
        title=Path(footage.name).name,
        footage=footage,
        headline=page.tiles([("Length", words.duration(footage.length_s)), *figures]),
        moments=pictured,
        rest=page.table(pd.DataFrame(rest, columns=list(columns)), columns, MAX_LISTED) if rest else None,
        stills=stills(footage, wanted, is_close),
        kinds=KINDS,
        clock=_clock,
        **shots,
        **context,
    )


def _clock(time_s: float) -> str:
    return words.clock(round(time_s, 1))


def _lane(moments: Sequence[Moment], kind: str, state: int) -> Lane:
    spans_s = np.array([(m.start_s, m.duration_s) for m in moments if m.kind == kind]).reshape(-1, 2)
    return Lane(KINDS[kind][0], spans_s[:, 0], spans_s[:, 1], np.full(len(spans_s), state))


def _questions(cues: pd.DataFrame) -> Markup:
    columns = {
        "question": Column("Question"),
        "shown_s": Column("Shown", _clock),
        "delay_s": Column("Delay", words.duration, bar=True),
        "away_s": Column("Looking away", words.duration),
        "head_turn_deg": Column("Head's turn", "{:.0f}°".format),
        "brow_lowering": Column("Brows lowered (weak)", lambda value: words.signed(round(value, 1) + 0.0, 1, "%")),
        "cheated": Column("Your label", lambda label: "yes" if label else "no"),
    }
    return page.table(cues, columns, MAX_LISTED)


def _plots(trace: swap.Trace, length_s: float) -> list[dict[str, object]]:
    """Distances from 0 to 1 as upright strokes: the largest in each slice of time, and none where none was read."""
    samples, plots = trace.samples, []
    slices = (samples["time_s"] / length_s * charts.SLICES).astype(int)
    width = max(0.85 * trace.every_s / length_s * charts.SLICES, 1)
    for column, limit, label, tone in (
        ("change", swap.CHANGE_LIMIT, "its usual look", "c2"),
        ("reference", swap.REFERENCE_LIMIT, "the nearest reference", "c4"),
    ):
        if len(tops := samples[column].groupby(slices).max().dropna().clip(upper=1)):
            paths = {
                name: "".join(f"M{x} 1v-{y:.3f}h{width:.1f}V1z" for x, y in tops[(tops > limit) == is_over].items())
                for name, is_over in (("other", False), (tone, True))
            }
            plots.append({"label": f"Face {trace.subject}: distance from {label}", "limit": limit, "paths": paths})
    return plots
