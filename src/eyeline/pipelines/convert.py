"""Other tools' tables into ours, and ours into theirs."""

import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal, cast

from eyeline.errors import EyelineError, InputError, warn
from eyeline.files import AnyPath, Protection, printable
from eyeline.formats.bids import Dataset
from eyeline.formats.recognise import read_export
from eyeline.pipelines.progress import Progress
from eyeline.tables.writers import FORMATS, STDOUT, write_frame

SUFFIXES = {".asc", ".edf", ".tsv", ".txt", ".xlsx", *FORMATS}


def convert(
    source: AnyPath,
    output: AnyPath,
    *,
    to: Literal["eyeline", "openface", "bids"] = "eyeline",
    format: str | None = None,
    screen_px: tuple[int, int] | None = None,
    screen_m: tuple[float, float] | None = None,
    distance_m: float | None = None,
    task: str | None = None,
    subject: str | None = None,
    progress: bool = False,
    stop: threading.Event | None = None,
    on_problem: Callable[[InputError], object] | None = None,
) -> list[Path]:
    """Convert a Tobii, EyeLink, Gazepoint, OpenFace or eyeline table, or a folder of them. Returns what was written.

    `screen_px` is for files that do not state it. BIDS also needs `task`, `screen_m` and `distance_m`.
    A folder goes on past a bad file, which `on_problem` is told of; by default it warns.
    """
    if to not in ("eyeline", "openface", "bids"):
        raise EyelineError(f"tables convert to eyeline, openface or bids, not to {to!r}")
    root, is_folder = Path(source), Path(source).is_dir()
    if (is_folder or to == "bids") and (output == STDOUT or Path(output).is_file()):
        raise EyelineError(
            f"{output}: {'a folder' if is_folder else 'BIDS'} needs a folder to write to; name one with -o"
        )
    targets = _targets(root, Path(output), f".{format or 'csv'}") if is_folder else {root: output}
    protection, report = Protection(targets), on_problem or warn
    dataset = Dataset(Path(output), task, screen_m, distance_m, subject) if to == "bids" else None

    def convert_file(path: Path, target: AnyPath) -> list[Path]:
        name = printable(path)
        claimed = [] if dataset or target == STDOUT else [protection.claim(Path(target))]
        export = read_export(path, screen_px)
        for note in export.notes:
            report(InputError(name, note))
        if dataset:
            return dataset.add(export, name, protection)
        if to == "openface":
            from eyeline.formats.openface import from_track  # SciPy is slow to import

            write_frame(from_track(export.table, name), target, format)
        else:
            write_frame(export.table, target, format)
        return claimed

    if not is_folder:
        return convert_file(root, output)
    written: list[Path] = []
    with closing(Progress(progress)) as bar:
        bar.start(len(targets), "file")
        for path, target in targets.items():
            if stop and stop.is_set():
                break
            try:
                written += convert_file(path, target)
            except (EyelineError, OSError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                report(error if isinstance(error, InputError) else InputError(printable(path), cause))
            bar.advance()
    return written


def _targets(root: Path, output: Path, suffix: str) -> dict[Path, AnyPath]:
    """Each file's place under `output`. Files that differ only in their ending keep it."""
    from eyeline.media.source import Files, locate  # a single file need not wait for PyAV's import

    if not any(path.suffix.lower() in SUFFIXES for path in root.rglob("*")):
        raise InputError(printable(root), "holds no tables")
    paths = cast(Files, locate(root, SUFFIXES, output)).paths
    stems = Counter(str(path.with_suffix("")).lower() for path in paths)
    names = {path: path.name if stems[str(path.with_suffix("")).lower()] > 1 else path.stem for path in paths}
    return {path: output / path.relative_to(root).with_name(name + suffix) for path, name in names.items()}
