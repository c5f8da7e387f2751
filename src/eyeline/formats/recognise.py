"""Know an export by its content, and read it."""

from dataclasses import replace
from pathlib import Path

from eyeline.errors import InputError
from eyeline.files import printable, read_text
from eyeline.formats import eyelink, gazepoint, tobii
from eyeline.formats.export import CUT_ROW, SAMPLE_COLUMNS, Export
from eyeline.tables.reader import read_table
from eyeline.tables.sheet import MAX_MEGABYTES, Sheet
from eyeline.tables.track import COLUMNS as TRACK_COLUMNS
from eyeline.tables.writers import FORMATS

_OURS = TRACK_COLUMNS | {"person": int} | SAMPLE_COLUMNS
_CLOSED = {
    b"SR_RESEARCH": "is an EyeLink EDF file; turn it into ASC with SR Research's `edf2asc`",
    b"PK\x03\x04": "is a workbook or an archive; export or save the table as TSV or CSV",
}


def read_export(path: Path, screen_px: tuple[int, int] | None = None) -> Export:
    """`screen_px` serves where the file does not state the screen's size."""
    export = _read(path, printable(path), screen_px)
    return replace(export, screen_px=export.screen_px or screen_px)


def _read(path: Path, source: str, screen_px: tuple[int, int] | None) -> Export:
    if FORMATS.get(path.suffix.lower(), "csv") != "csv":
        return Export(read_table(path, {"time_s": float}, _OURS))
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(16)
        for mark, cause in _CLOSED.items():
            if start.startswith(mark):
                raise InputError(source, cause)
    text = read_text(path, MAX_MEGABYTES, "table")
    if eyelink.is_asc(text):
        return eyelink.read(text, source)
    tests = (_is_ours, _is_openface, gazepoint.is_header, tobii.is_header)
    sheet = Sheet.within(text, source, lambda names: any(test(names) for test in tests))
    if sheet is None:
        raise InputError(source, "is not a Tobii, EyeLink, Gazepoint, OpenFace or eyeline table with times and gaze")
    if _is_ours(sheet.names):
        notes = [CUT_ROW] if sheet.is_cut and sheet.drop_cut_row() else []
        return Export(sheet.read(_OURS), notes=notes)
    if _is_openface(sheet.names):
        from eyeline.formats import openface  # SciPy is slow to import

        return openface.read(sheet)
    return (gazepoint.read if gazepoint.is_header(sheet.names) else tobii.read)(sheet, screen_px)


def _is_ours(names: list[str]) -> bool:
    return "time_s" in names and ("screen_x_px" in names or "head_yaw_deg" in names)


def _is_openface(names: list[str]) -> bool:
    return any(name in names for name in ("pose_rx", "gaze_0_x", "gaze_angle_x"))
