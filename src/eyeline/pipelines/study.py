"""Make, run and analyse a study of where people look when they recognise faces."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

import numpy as np
import pandas as pd
from PIL import Image

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError, warn
from eyeline.extras import MissingError
from eyeline.files import AnyPath, printable, protect, resolved, writing
from eyeline.identity.embedding import Embedder, cut_chip
from eyeline.pipelines.progress import JobOptions, Progress
from eyeline.pipelines.study_inputs import Portrait, exports, portraits
from eyeline.reports.page import save
from eyeline.reports.study import analysis_page, recognition_page
from eyeline.studies.analysis import BOTH, EVERYONE, Analysis, analysis, rows_of
from eyeline.studies.compose import TARGETS, compose
from eyeline.studies.descriptors import lbp
from eyeline.studies.design import FILE, LINEUP, MAX_TRIALS, STIMULI, Study, person
from eyeline.studies.participants import RESULT_FILES, RESULTS, Participant
from eyeline.studies.recognition import compare
from eyeline.studies.stimuli import SHOWN_SCALE
from eyeline.tables.writers import write_frame

__all__ = ["analyse", "new", "recognise", "withdraw"]


def new(faces: AnyPath, folder: AnyPath, *, trials: int = 6, seed: int = 0, **options: Unpack[JobOptions]) -> Study:
    """Make a study in a new `folder`, from `faces`, which holds a folder a person. Each set gets `trials` trials."""
    folder = Path(folder)
    if not 1 <= trials <= MAX_TRIALS:
        raise EyelineError(f"a set has 1 to {MAX_TRIALS} trials, not {trials}")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise EyelineError(f"{printable(folder)}: is there already; name a new or empty folder")
    if resolved(folder).is_relative_to(resolved(faces)):
        raise EyelineError(f"{printable(folder)}: is among the faces, where it would be taken for a person")
    protect([], [folder / FILE])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with (
        writing(folder),
        TemporaryDirectory(".partial", ".study-", folder if folder.exists() else folder.parent) as scratch,
    ):
        features = dict(_stimuli(portraits(faces, **options), Path(scratch, STIMULI)))
        counts = pd.Series(list(map(person, features))).value_counts()
        if len(counts) < LINEUP or (counts > 1).sum() < TARGETS:
            cause = f"has faces of {len(counts)} people; a study needs {LINEUP}, and two photos each of {TARGETS}"
            raise InputError(printable(faces), cause)
        study = compose(printable(resolved(folder).name), features, trials, seed)
        Path(scratch, FILE).write_text(study.toml(), "utf-8")
        folder.mkdir(exist_ok=True)
        for name in (STIMULI, FILE):
            Path(scratch, name).rename(folder / name)
    return study


def analyse(
    folder: AnyPath,
    *,
    gaze: AnyPath | None = None,
    screen_px: tuple[int, int] | None = None,
    **options: Unpack[JobOptions],
) -> Analysis:
    """Write a page and tables to the study's `results` folder. `gaze` is another tracker's export, or their folder."""
    results, found = Path(folder, RESULTS), _analysis(Path(folder), gaze, screen_px, options)
    page = analysis_page(found, Path(folder, STIMULI))
    for name in ("answers", "trials", "fixations", "blocks"):
        write_frame(getattr(found, name).round(4), results / f"{name}.csv")
    save(page, results / "analysis.html")
    return found


def recognise(
    folder: AnyPath,
    faces: AnyPath,
    *,
    gaze: AnyPath | None = None,
    screen_px: tuple[int, int] | None = None,
    **options: Unpack[JobOptions],
) -> pd.DataFrame:
    """Try LBP and HOG on `faces`, with their blocks weighted by the study's fixations, and write the results."""
    blocks = _analysis(Path(folder), gaze, screen_px, options).blocks
    groups = blocks[blocks.experiment == BOTH].groupby("group", sort=False)
    fixated = {str(group): rows.fixated.to_numpy(float) for group, rows in groups}
    if EVERYONE not in fixated:
        cause = "has no fixations on a face in a correct trial; if another tracker recorded them, give --gaze"
        raise InputError(printable(folder), cause)
    table = weighted(faces, fixated, **options)
    write_frame(table.round(4), Path(folder, RESULTS, "recognition.csv"))
    save(recognition_page(table, fixated, printable(Path(faces).name)), Path(folder, RESULTS, "recognition.html"))
    return table


def weighted(faces: AnyPath, fixated: Mapping[str, Floats], **options: Unpack[JobOptions]) -> pd.DataFrame:
    """The table of `recognise`, for blocks that were fixated in any study. The group "all" must be among them."""
    embedder = None
    with suppress(MissingError):
        embedder = Embedder()
    people, normalised, embeddings = [], [], []
    for portrait in portraits(faces, **options):
        people.append(person(portrait.name.as_posix()))
        normalised.append(portrait.normalised())
        if embedder:
            embeddings.append(embedder([cut_chip(portrait.picture, portrait.landmarks_px)])[0])
    if not 1 < len(set(people)) < len(people):
        raise InputError(printable(faces), "needs faces of two people or more, and two photos of someone")
    with closing(Progress(options.get("progress", False))) as progress:
        progress.start(None, "gallery")
        return compare(people, normalised, fixated, np.array(embeddings) if embedder else None, progress.advance)


def withdraw(folder: AnyPath, code: str) -> None:
    """Erase a participant's records, and the results that drew on them."""
    Participant(Path(folder), code.strip().upper()).withdraw()


def _stimuli(found: Iterable[Portrait], folder: Path) -> Iterator[tuple[str, Floats]]:
    """Write each one, and give its name and what tells how alike it is to others."""
    for portrait in found:
        path = folder / portrait.name.with_suffix(".png")
        while path.exists():  # `a.jpg` beside `a.png`
            path = path.with_stem(f"{path.stem}_")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(portrait.normalised(SHOWN_SCALE)).save(path, compress_level=1)
        yield path.relative_to(folder).as_posix(), lbp(portrait.normalised()).astype(np.float32)


def _analysis(folder: Path, gaze: AnyPath | None, screen_px: tuple[int, int] | None, options: JobOptions) -> Analysis:
    study, everyone, report = Study.load(folder), Participant.all_in(folder), options.get("on_problem", warn)
    if gaze and resolved(gaze) == resolved(folder / RESULTS):
        raise EyelineError(f"{printable(gaze)}: is where the results go; keep the exports in another folder")
    protect([gaze] if gaze else [], [folder / RESULTS / name for name in RESULT_FILES])
    recordings, rows = exports(gaze, {each.code for each in everyone}, screen_px, report) if gaze else {}, []
    with closing(Progress(options.get("progress", False))) as progress:
        progress.start(len(everyone), "participant")
        for participant in everyone:
            if "stop" in options and options["stop"].is_set():
                raise EyelineError("it was stopped, and nothing was written")
            try:
                rows.append(rows_of(participant, recordings.get(participant.code, []), report))
            except InputError as problem:
                report(problem)
            progress.advance()
    found = analysis(study, rows)
    if found.trials.empty:
        raise InputError(printable(folder), "has no answered trials yet; start with `eyeline study run`")
    return found
