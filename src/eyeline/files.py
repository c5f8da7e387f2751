"""Read text, and write outputs so that no input is overwritten, and no half-written file has the final name."""

import os
import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from eyeline.errors import EyelineError, InputError

AnyPath: TypeAlias = str | os.PathLike[str]
ADDED_SUFFIXES = (".jpg", ".mkv", ".mp4")  # all that `Protection.suited` is asked to add
_DRAFT = re.compile(r"(.*)\.partial-[0-9]+(?:-[0-9a-f]{8})?(\.[^.]*)?", re.DOTALL)


def printable(path: AnyPath) -> str:
    """A path as text that any table can hold, even if its name is not valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_text(path: AnyPath, max_megabytes: float, what: str) -> str:
    """A text file in any of the encodings that editors and spreadsheets write."""
    from charset_normalizer import from_bytes  # slow to import, and most runs read no text

    try:
        if Path(path).stat().st_size > max_megabytes * 1e6:
            raise InputError(printable(path), f"past the limit of {max_megabytes:g} MB for a {what}")
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(printable(path), error.strerror or str(error)) from error
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    text = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if text is None or not data:
        raise InputError(printable(path), f"not a {what}: it is not text" if data else "the file is empty")
    return str(text)


class Protection:
    """Refuses outputs that are inputs, by any link or spelling, or that share a name."""

    def __init__(self, inputs: Iterable[AnyPath]) -> None:
        self._taken = {self._identity(Path(path)): "an input" for path in inputs}
        self.renamed: dict[Path, Path] = {}

    def claim(self, output: Path) -> Path:
        if taker := self._taker(output):
            raise EyelineError(f"{output}: is also {taker}; choose another name")
        self._taken[output.resolve()] = "another output"
        return output

    def suited(self, output: Path, suffixes: tuple[str, ...], added: str) -> Path:
        """`output` if it has one of the `suffixes`, and otherwise a claimed name with one `added`."""
        if output.suffix.lower() in suffixes:
            return output
        self.renamed[output] = self.claim(output.with_name(output.name + added))
        return self.renamed[output]

    def near(self, outputs: Iterable[Path]) -> "Protection":
        """Enough of it for another process or machine to find `suited` names for these outputs."""
        near, names = Protection(()), (Path(f"{output}{added}") for output in outputs for added in ADDED_SUFFIXES)
        near._taken = {name.resolve(): taker for name in names if (taker := self._taker(name))}
        return near

    def _taker(self, output: Path) -> str | None:
        return self._taken.get(self._identity(output)) or self._taken.get(output.resolve())

    @staticmethod
    def _identity(path: Path) -> object:
        return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def protect(inputs: Iterable[AnyPath], outputs: Iterable[Path]) -> Protection:
    protection = Protection(inputs)
    for output in outputs:
        protection.claim(output)
    return protection


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Give a name to write to, which becomes `path` when the block ends without an error."""
    if path.is_dir():
        raise EyelineError(f"{path}: is a folder; give a file's name")
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device, which a rename would replace
        return
    final = path.resolve()
    # A cluster's workers write from threads, and those on different machines can share a process id.
    thread = "" if threading.current_thread() is threading.main_thread() else f"-{os.urandom(4).hex()}"
    draft = final.with_name(f"{_short(final.stem)}.partial-{os.getpid()}{thread}{final.suffix}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(final.stat().st_mode if final.exists() else 0o666)
            yield draft
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # that is standard output, not this file
    except OSError as error:
        raise EyelineError(f"{path}: cannot be written: {error.strerror or error}") from error


def discard_drafts(outputs: Iterable[Path]) -> None:
    """Remove what killed processes left of these outputs. Nobody else may be writing them."""
    folders = defaultdict[Path, set[str]](set)
    for output in outputs:
        final = output.resolve() if output.is_symlink() else output
        folders[final.parent].add(final.name)
    for folder, names in folders.items():
        with suppress(OSError):
            found = [_DRAFT.fullmatch(name) for name in os.listdir(folder) if name not in names]  # noqa: PTH208
            if drafts := [draft for draft in found if draft]:
                finals = (Path(name + added) for name in names for added in ("", *ADDED_SUFFIXES))
                ours = {(_short(final.stem), final.suffix) for final in finals}
                for draft in drafts:
                    if (draft[1], draft[2] or "") in ours:
                        (folder / draft[0]).unlink(missing_ok=True)


def _short(stem: str) -> str:
    """With room for a draft's mark, and still unlike any other."""
    return stem if len(stem) <= 50 else f"{stem[:42]}{zlib.crc32(os.fsencode(stem)):08x}"


def home() -> Path:
    """The user's folder for named profiles, the studio's files and the log. EYELINE_HOME moves it."""
    from platformdirs import user_data_path  # most runs have no use for it

    return Path(os.environ.get("EYELINE_HOME") or user_data_path("eyeline", appauthor=False))
