"""Pages of moments for a person to judge: in a recorded exam, or in a video whose face may have been swapped."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, printable, protect
from eyeline.identity.embedding import SIZE, Embedder, cut_chip
from eyeline.media.source import PHOTO_SUFFIXES, Files, locate
from eyeline.photo import require_photo
from eyeline.pipelines.review_frames import EVERY_S, Footage, FootageOptions
from eyeline.pipelines.tracker import Tracker
from eyeline.reports import review as pages
from eyeline.reports.page import save
from eyeline.reviews import classifier
from eyeline.reviews import exam as exams
from eyeline.reviews import questions as timing
from eyeline.reviews import swap as swaps
from eyeline.reviews.classifier import Fit
from eyeline.reviews.moments import Moment, moment_table
from eyeline.reviews.stillness import Stillness
from eyeline.tables.reader import given_table
from eyeline.tables.writers import FORMATS, write_frame

MAX_REFERENCES = 200


@dataclass(frozen=True)
class ExamReview:
    moments: pd.DataFrame
    cues: pd.DataFrame | None  # one row a question
    fit: Fit | None  # with enough labels


@dataclass(frozen=True)
class SwapReview:
    moments: pd.DataFrame
    scores: pd.DataFrame  # one row a face


def exam(
    video: AnyPath,
    output: AnyPath | None = None,
    *,
    questions: AnyPath | None = None,
    moments_to: AnyPath | None = None,
    cues_to: AnyPath | None = None,
    person: str | None = None,
    away_s: float = exams.Rules.away_s,
    away_deg: float | None = None,
    absent_s: float = exams.Rules.absent_s,
    **options: Unpack[FootageOptions],
) -> ExamReview:
    """Find long looks away, absences, other faces and, with a table of `questions`, slow answers.

    `output` is the page. `cues_to` gets each question's cues under the name `person`, for `fit`.
    """
    footage = Footage(video, **options)
    if cues_to and not questions:
        raise EyelineError("the cues are those of each question, so they need a table of questions")
    asked = timing.read_questions(questions, footage.stated_length_s) if questions else None
    if is_labelled := asked is not None and asked["cheated"].notna().any():
        classifier.require()
    _check([*footage.inputs, *filter(None, [questions])], output, moments_to, cues_to)

    sitting = exams.Sitting(_readings(footage), footage.length_s, exams.Rules(away_s, away_deg, absent_s))
    moments, cues, fitted, unfitted = sitting.moments(), None, None, None
    if asked is not None:
        cues = timing.cues(asked, sitting.samples, moments)
        cues.insert(0, "person", person or footage.name)
        moments += timing.slow_answers(cues, sitting.samples)
        try:
            fitted = classifier.cross_validate(cues) if is_labelled else None
        except EyelineError as error:  # too few labels, which is no reason to lose the page
            unfitted = str(error)
        if cues_to:
            write_frame(cues, cues_to)
    table = _table(footage, moments, moments_to)
    if output:
        save(pages.exam_page(footage, sitting, moments, cues, fitted, unfitted), Path(output))
    return ExamReview(table, cues, fitted)


def fit(*tables: AnyPath | pd.DataFrame) -> Fit:
    """Cross-validate an SVM on the labelled cues of one exam or several, holding out people where there are several."""
    if not tables:
        raise EyelineError("give at least one table of cues")
    parts = [given_table(table, classifier.COLUMNS)[1] for table in tables]
    return classifier.cross_validate(pd.concat(parts, ignore_index=True))


def swap(
    video: AnyPath,
    output: AnyPath | None = None,
    *,
    references: AnyPath | Iterable[AnyPath] = (),
    head_pose: bool = False,
    moments_to: AnyPath | None = None,
    **options: Unpack[FootageOptions],
) -> SwapReview:
    """Find where a face stops looking like itself, or like the `references`: photos, or folders of them."""
    footage, embed = Footage(video, **options), Embedder()
    photos = _photos([references] if isinstance(references, str | PathLike) else references)
    _check([*footage.inputs, *photos], output, moments_to)
    known = np.concatenate([_reference(photo, embed) for photo in photos]) if photos else None

    # A short clip has every sample embedded, and a long one has one a second.
    step = int(np.clip((footage.stated_length_s or 0) / 20, 1, 1 / EVERY_S))
    rows, values, subjects = array("d"), array("f"), swaps.Subjects()
    for time_s, picture, faces in footage.samples(step * EVERY_S):
        for subject, face in subjects(faces).items():
            if swaps.is_readable(face):
                rows.extend([time_s, subject, *face.box, face.head.yaw_deg, face.head.pitch_deg])
                values.extend(embed([cut_chip(picture, face.landmarks_px)])[0])
    samples, embeddings = _frame(rows, swaps.FIELDS), np.reshape(values, (-1, SIZE))
    traces = swaps.traces(samples, embeddings, step * EVERY_S, known, head_pose)

    moments = [moment for trace in traces for moment in trace.moments(footage.length_s)]
    scores = pd.DataFrame(
        [(trace.subject, trace.read_s, *trace.scores) for trace in traces],
        columns=["face", "read_s", *swaps.Scores._fields],
    )
    table = _table(footage, moments, moments_to)
    if output:
        save(pages.swap_page(footage, traces, scores, moments, len(photos), head_pose), Path(output))
    return SwapReview(table, scores)


def _readings(footage: Footage) -> pd.DataFrame:
    rows, stillness = array("d"), Stillness()
    for time_s, picture, faces in footage.samples():
        for face in faces:
            rows.extend(exams.reading(time_s, face, stillness.change(picture, face, time_s)))
        if not faces:
            rows.extend(exams.reading(time_s))
    return _frame(rows, exams.FIELDS)


def _frame(rows: "array[float]", names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.reshape(rows, (-1, len(names))), columns=names)


def _table(footage: Footage, moments: list[Moment], target: AnyPath | None) -> pd.DataFrame:
    moments.sort(key=lambda moment: moment.start_s)
    table = moment_table(footage.name, moments)
    if target:
        write_frame(table, target)
    return table


def _check(inputs: list[AnyPath], page: AnyPath | None, *tables: AnyPath | None) -> None:
    """Refuse outputs that will not do before the long work, not after it."""
    outputs = [Path(path) for path in (page, *tables) if path]
    protect(inputs, outputs)
    if page and Path(page).suffix.lower() not in (".html", ".htm"):
        raise EyelineError(f"{page}: a page's name should end in .html")
    for table in filter(None, tables):
        if Path(table).suffix.lower() not in FORMATS:
            raise EyelineError(f"{table}: a table's name should end in .csv, .parquet or .jsonl")
    if folder := next(filter(Path.is_dir, outputs), None):
        raise EyelineError(f"{folder}: is a folder; give a file's name")


def _photos(references: Iterable[AnyPath]) -> list[Path]:
    paths = []
    for source in (locate(Path(reference), PHOTO_SUFFIXES) for reference in references):
        paths += source.paths if isinstance(source, Files) else []
    if len(paths) > MAX_REFERENCES:
        raise EyelineError(f"{len(paths)} reference photos are past the limit of {MAX_REFERENCES}")
    return paths


def _reference(path: Path, embed: Embedder) -> Floats:
    photo = require_photo(path)
    faces = sorted(Tracker().update(photo.picture).faces, key=lambda face: -face.box.side_px)
    if not faces:
        raise InputError(printable(path), "no face was found in this reference photo")
    if len(faces) > 1 and faces[1].box.side_px > 0.6 * faces[0].box.side_px:
        raise InputError(printable(path), "shows several people; crop it to the one who should be in the video")
    return embed([cut_chip(photo.picture, faces[0].landmarks_px)])
