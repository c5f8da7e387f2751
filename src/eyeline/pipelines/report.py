"""Make one self-contained page from gaze tables or a log."""

from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, protect
from eyeline.measures.audience import measure_audience
from eyeline.measures.contact import eye_contact
from eyeline.measures.quality import quality
from eyeline.measures.recording import stacked
from eyeline.measures.regions import measure_regions
from eyeline.photo import read_rgb
from eyeline.pipelines.measures import Options, Tables, named, read_recordings
from eyeline.pipelines.period import When
from eyeline.pipelines.progress import Progress
from eyeline.reports.gaze import gaze_page
from eyeline.reports.maps import Stimulus
from eyeline.reports.page import save
from eyeline.scene import Scene
from eyeline.store.address import is_log
from eyeline.tables.sidecar import sidecar_path
from eyeline.tables.writers import write_frame


def report(
    tables: Tables,
    output: AnyPath,
    *,
    stimulus: AnyPath | None = None,
    stimulus_box_px: tuple[float, float, float, float] | None = None,
    title: str | None = None,
    tables_to: AnyPath | None = None,
    since: When | None = None,
    until: When | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Path:
    """Write a page of heat maps, scan paths, timelines, region and audience measures, and data quality.

    `tables` is a path or a DataFrame, a list of them, or a dict that names them. `stimulus` is the picture that was
    shown: as large as fits and centred, or in `stimulus_box_px` (left, top, right, bottom). `tables_to` is a folder
    that gets the page's numbers as CSV files.

    `tables` may instead be the file or URL of a log, which is read from `since` to `until`.
    """
    page = Path(output)
    if page.suffix.lower() not in (".html", ".htm"):
        raise EyelineError(f"{output}: a report's name should end in .html")
    listed: Collection[Any]
    listed = (
        tables.values() if isinstance(tables, Mapping) else tables if isinstance(tables, list | tuple) else [tables]
    )
    if logs := [str(each) for each in listed if is_log(each)]:
        if len(listed) > 1 or stimulus or stimulus_box_px or any(options.values()):
            raise EyelineError("a log is reported alone, with the scenes and times that it holds")
        from eyeline.pipelines.log_report import report_log  # loads SQLAlchemy

        return report_log(logs[0], page, since, until, title, tables_to)
    if since or until:
        raise EyelineError("only a log can be cut to a period")
    if stimulus_box_px and not stimulus:
        raise EyelineError("a box for the stimulus needs a stimulus")
    paths = [Path(table) for table in named(tables).values() if not isinstance(table, pd.DataFrame)]
    others = [path for path in (stimulus, options.get("scene")) if path and not isinstance(path, Scene)]
    protection = protect([*paths, *map(sidecar_path, paths), *others], [page])

    shown = Stimulus(read_rgb(Path(stimulus)), stimulus_box_px) if stimulus else None
    with closing(Progress(progress)) as bar:
        bar.start(3, "step")
        recordings = read_recordings(tables, shown.size_px if shown and not shown.box_px else None, **options)
        if shown and not any(each.canvases for each in recordings) and any(len(each.people) for each in recordings):
            raise EyelineError(f"{stimulus}: no table has points to draw on it; track with --profile or --scene")
        bar.advance(note="measuring")
        regions, audience = measure_regions(recordings), measure_audience(recordings)
        contact, checks = stacked(eye_contact, recordings), stacked(quality, recordings)
        bar.advance(note="drawing")
        html = gaze_page(title, recordings, regions, audience, contact, checks, shown)
        bar.advance()

    if tables_to:
        numbers = {
            **{f"regions-{name}": table for name, table in regions._asdict().items()},
            **{f"audience-{name}": table for name, table in audience._asdict().items()},
            "contact": contact,
            "quality": checks,
        }
        # Empty ones too, or an earlier run's file would pass for this one's.
        files = {protection.claim(Path(tables_to, f"{name}.csv")): table for name, table in numbers.items()}
        for path, table in files.items():
            write_frame(table.round(6), path)
    return save(html, page)
