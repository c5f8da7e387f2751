"""The report's maps: each surface with its heat and scan paths, and the gaze's direction from the lens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from markupsafe import Markup

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError
from eyeline.measures.canvas import Canvas
from eyeline.measures.recording import Recording
from eyeline.reports.gaze_timelines import person_label
from eyeline.reports.maps import Board, Stimulus
from eyeline.reports.words import count, duration, percent

BLUR = 1 / 60  # of a surface's longer side: about half a degree on a monitor
MAX_SURFACES, MAX_SMALL_MAPS, MAX_PATHS, PATH_FIXATIONS = 24, 12, 6, 20
DIRECTIONS_DEG, DIRECTION_BLUR_DEG = (100, 76), 1.2


@dataclass
class SurfaceMaps:
    name: str
    definition: Markup
    heat: Markup
    by_recording: list[Markup]
    paths: list[Markup]
    notes: list[str]


def surfaces(recordings: Sequence[Recording], stimulus: Stimulus | None) -> list[SurfaceMaps]:
    """The stimulus goes on the first screen, or else on the first surface."""
    sightings: dict[str, list[tuple[Recording, int]]] = {}
    for recording in recordings:
        for index, canvas in enumerate(recording.canvases):
            sightings.setdefault(canvas.name, []).append((recording, index))
    canvases = {name: _widest([each.canvases[index] for each, index in seen]) for name, seen in sightings.items()}
    showing = min(canvases, key=lambda name: not _pixels(canvases[name]), default=None)
    drawn = sorted(canvases, key=lambda name: -sum((each.samples["canvas"] == i).sum() for each, i in sightings[name]))
    return [
        _surface(f"board-{number}", canvas, sightings[name], stimulus if name == showing else None)
        for number, (name, canvas) in enumerate(canvases.items())
        if name in drawn[:MAX_SURFACES]
    ]


def directions(recordings: Sequence[Recording]) -> Markup | None:
    columns = ["gaze_yaw_deg", "gaze_pitch_deg", "weight_s"]
    samples = pd.concat([each.samples[columns] for each in recordings]).dropna(subset=columns[:2])
    if samples.empty:
        return None
    board = Board("directions", DIRECTIONS_DEG, rings={f"{angle}°": angle for angle in (10, 20, 30)})
    points = samples[columns[:2]].to_numpy() * (1, -1) + np.divide(DIRECTIONS_DEG, 2)
    caption = "Where the eyes pointed, as the camera sees it. The centre is the lens."
    if (beyond := ((points < 0) | (points >= DIRECTIONS_DEG)).any(axis=1).mean()) > 0.01:
        caption += f" {percent(beyond)} fell beyond the edges."
    return board.definition() + board.heat_map(points, _weights(samples), DIRECTION_BLUR_DEG, caption)


def _surface(key: str, canvas: Canvas, seen: list[tuple[Recording, int]], stimulus: Stimulus | None) -> SurfaceMaps:
    board, notes = Board(key, canvas.size, areas=canvas.areas), []
    if canvas.is_estimated:
        if stimulus:
            raise EyelineError("the stimulus cannot be placed on a surface of unknown size; give --screen or --scene")
        notes.append("The surface's size was not given, so the map covers as much as the gaze reached.")
    if stimulus:
        if stimulus.box_px and not _pixels(canvas):
            raise EyelineError(f"the stimulus's box is in pixels, but {canvas.name!r} has none")
        board.picture, board.picture_box = stimulus.rgb, stimulus.box_on(_pixels(canvas) or canvas.size)
    elif canvas.surface:
        try:
            board.picture = canvas.surface.backdrop()
        except InputError as error:  # a table outlives the place of its scene's photo
            notes.append(f"Its picture could not be drawn: {error.cause}.")
    parts = {
        each.name: each.samples.loc[each.samples["canvas"] == index, ["x", "y", "weight_s"]] for each, index in seen
    }

    def heat_map(samples: pd.DataFrame, label: str, is_small: bool) -> Markup:
        spent_s = samples["weight_s"].sum(min_count=1)
        amount = f"{count(len(samples))} looks" if samples["weight_s"].isna().any() else f"{duration(spent_s)} of gaze"
        caption = f"{label}: {amount if len(samples) else 'no gaze fell here'}"
        return board.heat_map(
            samples[["x", "y"]].to_numpy(), _weights(samples), BLUR * max(canvas.size), caption, is_small
        )

    small = [heat_map(part, name, True) for name, part in parts.items()] if 1 < len(parts) <= MAX_SMALL_MAPS else []
    everyone = heat_map(pd.concat(parts.values()), canvas.name, False)
    return SurfaceMaps(
        canvas.name, board.definition(), everyone, small, list(islice(_paths(board, seen), MAX_PATHS)), notes
    )


def _paths(board: Board, seen: list[tuple[Recording, int]]) -> Iterator[Markup]:
    """Each recording's person with the most fixations first, then each one's second, and so on."""
    ranked = []
    for recording, index in seen:
        fixations = recording.fixations[recording.fixations["canvas"] == index]
        busiest = fixations["person"].value_counts().index[:MAX_PATHS]
        ranked += [(rank, recording, person, fixations) for rank, person in enumerate(busiest)]
    for _, recording, person, fixations in sorted(ranked, key=lambda entry: entry[0]):
        own = fixations[fixations["person"] == person]
        first = own.head(PATH_FIXATIONS)
        which = f"the first {len(first)} of {count(len(own))}" if len(first) < len(own) else len(own)
        caption = f"{person_label(recording, person, len(seen) > 1)}: {which} fixation{'s' * (len(own) > 1)}"
        yield board.scan_path(first[["x", "y"]].to_numpy(), first["duration_s"].to_numpy(), caption)


def _weights(samples: pd.DataFrame) -> Floats:
    """Time; or each face once, if some are in photos."""
    return np.ones(len(samples)) if samples["weight_s"].isna().any() else samples["weight_s"].to_numpy()


def _pixels(canvas: Canvas) -> tuple[float, float] | None:
    return canvas.size if canvas.unit == "px" else canvas.surface.pixels if canvas.surface else None


def _widest(canvases: list[Canvas]) -> Canvas:
    width, height = np.max([canvas.size for canvas in canvases], axis=0)
    return replace(canvases[0], size=(width, height))
