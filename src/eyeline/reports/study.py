"""The pages of a face-viewing study: where people looked, and whether that helps a recogniser."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from markupsafe import Markup

from eyeline.arrays import Floats, Pixels
from eyeline.photo import read_rgb
from eyeline.reports import charts, words
from eyeline.reports.maps import Board
from eyeline.reports.page import Column, ranged, render, table, tiles
from eyeline.studies import blocks
from eyeline.studies.analysis import BOTH, EVERYONE, Analysis
from eyeline.studies.recognition import EMBEDDING, bootstrapped
from eyeline.studies.stimuli import SIZE_PX

MAX_FACES, MAX_GROUPS = 24, 24
BLUR_PX = 6


def analysis_page(found: Analysis, stimuli: Path) -> str:
    counted, trials, tallies = found.counted, found.trials[found.trials.level != "practice"], found.blocks
    pictures = {
        face: cv2.resize(read_rgb(stimuli / face), SIZE_PX, interpolation=cv2.INTER_AREA)
        for face in map(str, counted.face.value_counts().index)
        if (stimuli / face).is_file()
    }
    mean = _board("mean", np.mean(list(pictures.values()), axis=0).astype(np.uint8) if pictures else None)
    boards = {face: _board(f"face{n}", pictures[face]) for n, face in enumerate(list(pictures)[:MAX_FACES])}
    groups = []
    for name, people in list(found.groups.items())[:MAX_GROUPS]:
        if len(own := counted[counted.participant.isin(people)]):
            fixated = tallies[(tallies.experiment == BOTH) & (tallies.group == name)].fixated.to_numpy(float)
            maps = [_heat(mean, rows, str(experiment)) for experiment, rows in own.groupby("experiment", sort=False)]
            groups.append((name, own.participant.nunique(), maps, _grid(100 * fixated)))
    figures = [
        ("Participants", words.count(found.trials.participant.nunique())),
        ("Trials", words.count(len(trials))),
        ("Correct", words.percent(trials.correct.mean())),
        ("Fixations counted", words.count(len(counted))),
    ]
    return render(
        "study.html",
        title=found.study.title,
        tiles=tiles(figures),
        without_gaze=int(trials.tracked_share.isna().sum()),
        accuracy=_accuracy(trials, found.groups),
        boards=[board.definition() for board in (mean, *boards.values())],
        groups=groups,
        faces=[_heat(board, counted[counted.face == face], face) for face, board in boards.items()],
        face_count=len(pictures),
        participants=_participants(trials, counted),
    )


def recognition_page(results: pd.DataFrame, fixated: Mapping[str, Floats], faces: str) -> str:
    by_blocks = results[results.recogniser != EMBEDDING].set_index(["scheme", "group", "blocks"])
    parts = {str(name): rows.add_prefix(f"{name!s}_") for name, rows in by_blocks.groupby("recogniser", sort=False)}
    wide = pd.concat(parts.values(), axis=1).reset_index()
    wide["weights"] = wide.scheme.map(blocks.SCHEMES)
    columns = {"scheme": Column("Scheme"), "weights": Column("Weights"), "group": Column("Group")}
    columns["blocks"] = Column("Blocks used", words.count)
    for name in parts:
        for key, heading, spell in ((f"{name}_rank_1", f"{name}, %", _rate), (f"{name}_gain", "Gain, points", _gain)):
            columns |= ranged(key, heading, spell)
    plain = results[results.gain.isna()].set_index("recogniser").rank_1
    return render(
        "study-recognition.html",
        title="Do fixations help a recogniser?",
        faces=faces,
        verdict=verdict(results),
        tiles=tiles((f"{name}, unweighted", f"{_rate(rate)}%") for name, rate in plain.items()),
        has_embedding=len(by_blocks) < len(results),
        table=table(wide, columns),
        schemes=[(name, text, _grid(blocks.weights(fixated[EVERYONE], name))) for name, text in blocks.SCHEMES.items()],
    )


def verdict(results: pd.DataFrame) -> str:
    """Judged on everyone's weights alone, since among many groups one would win by chance."""
    sentences = []
    for name, rows in results[(results.group == EVERYONE) & results.gain.notna()].groupby("recogniser", sort=False):
        best = rows.sort_values("gain").iloc[-1]
        change = f"the best scheme, {best.scheme}, changes rank-1 by {_gain(best.gain)} points"
        if pd.isna(best.gain_low):
            sentences.append(f"The people are too few, or fare too alike, to judge {name}: {change}.")
        else:
            finding = "helps" if best.gain_low > 0 else "harms" if best.gain_high < 0 else "does not clearly help"
            interval = f"{_gain(best.gain_low)} to {_gain(best.gain_high)}"
            sentences.append(f"Weighting {finding} {name}: {change} ({interval}).")
    return " ".join(sentences)


def _rate(share: object) -> str:
    return f"{share:.1%}".removesuffix("%")


def _gain(share: float) -> str:
    return words.signed(100 * share, 1, "")


def _board(key: str, picture: Pixels | None) -> Board:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    cells = {str(n): (corners + divmod(n, blocks.SIDE)[::-1]) / blocks.SIDE * SIZE_PX for n in range(blocks.COUNT)}
    return Board(key, SIZE_PX, picture, areas=cells)


def _heat(board: Board, fixations: pd.DataFrame, name: str) -> Markup:
    points = fixations[["x_share", "y_share"]].to_numpy(float) * SIZE_PX
    caption = f"{name} · {words.count(len(points))} fixation{'s' * (len(points) != 1)}"
    return board.heat_map(points, fixations.duration_s.to_numpy(float), BLUR_PX, caption, is_small=True)


def _grid(values: Floats) -> Markup:
    return charts.matrix(pd.DataFrame(values.reshape(blocks.SIDE, blocks.SIDE)), "")


def _accuracy(trials: pd.DataFrame, groups: Mapping[str, set[str]]) -> Markup:
    rows = []
    for (experiment, level), in_set in trials.groupby(["experiment", "level"]):
        for group, people in groups.items():
            if len(own := in_set[in_set.participant.isin(people)]):
                rates = own.groupby("participant").correct.mean().to_numpy(float)
                rows.append((experiment, level, group, len(rates), *bootstrapped(rates), own.response_s.median()))
    columns = {
        "experiment": Column("Experiment"),
        "level": Column("Set"),
        "group": Column("Group"),
        "people": Column("People", words.count),
        "correct": Column("Correct", words.percent, bar=True, interval=("low", "high")),
        "response_s": Column("Median time to answer", words.duration),
    }
    return table(pd.DataFrame(rows, columns=[*list(columns)[:5], "low", "high", "response_s"]), columns)


def _participants(trials: pd.DataFrame, counted: pd.DataFrame) -> Markup:
    rows = trials.groupby("participant").agg(
        trials=("trial", "size"),
        correct=("correct", "mean"),
        tracker=("tracker", "last"),
        calibration_px=("calibration_px", "max"),
        tracked=("tracked_share", "mean"),
    )
    rows["fixations"] = counted.groupby("participant").size()
    columns = {
        "participant": Column("Code"),
        "tracker": Column("Tracker"),
        "trials": Column("Trials", words.count),
        "correct": Column("Correct", words.percent),
        "calibration_px": Column("Calibration error, px", words.count),
        "tracked": Column("Eyes seen", words.percent),
        "fixations": Column("Fixations counted", words.count),
    }
    return table(rows.reset_index(), columns)
