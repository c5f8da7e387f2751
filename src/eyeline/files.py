"""Read inputs within limits, and write outputs so that no input is lost and no final name is half-written."""

import errno
import os
import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from eyeline.errors import EyelineError, InputError

AnyPath: TypeAlias = str | os.PathLike[str]
ADDED_SUFFIXES = (".jpg", ".mkv", ".mp4")  # all that `Protection.suited` is asked to add
PIPE_PATIENCE_S = 5.0
_CHUNK_BYTES = 1 << 24
_DRAFT = re.compile(r"(.*)\.partial-[0-9]+(?:-[0-9a-f]{8})?(\.[^.]*)?", re.DOTALL)


def printable(path: AnyPath) -> str:
    """A path as text that any table can hold, even if its name is not valid Unicode."""
    return os.fsencode(path).decode(errors="backslashreplace")


def resolved(path: AnyPath) -> Path:
    """`Path.resolve`, without its RuntimeError for a loop of links. Opening one gives a proper error."""
    return Path(os.path.realpath(path))


@contextmanager
def opened_input(path: AnyPath) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb", opener=_open_patiently) as file:
            yield file
    except OSError as error:
        if not error.strerror:
            raise  # a decoder's complaint, which the caller can word better
        raise InputError(printable(path), error.strerror) from error


def _open_patiently(path: AnyPath, flags: int) -> int:
    """`os.open`, which on a named pipe would wait for ever for a program at its other end."""
    if not Path(path).is_fifo():
        return os.open(path, flags)
    is_writing, gave_up = flags & os.O_WRONLY, threading.Event()

    def give_up() -> None:
        gave_up.set()
        with suppress(OSError):  # being the other end for a moment ends the wait
            os.close(os.open(path, os.O_NONBLOCK | (os.O_RDONLY if is_writing else os.O_WRONLY)))

    (timer := threading.Timer(PIPE_PATIENCE_S, give_up)).start()
    try:
        descriptor = os.open(path, flags)
    finally:
        timer.cancel()
    if gave_up.is_set():
        os.close(descriptor)
        raise OSError(errno.ENXIO, f"is a pipe that no program {'reads' if is_writing else 'writes to'}")
    return descriptor


def read_bytes(path: AnyPath, max_megabytes: float, what: str, is_text: bool = False) -> bytes:
    """A whole file or pipe. One that is too large, or plainly not the text that it should be, is not read far."""
    limit = max_megabytes * 1e6
    with opened_input(path) as file:
        parts, size = [file.read(4096)], os.fstat(file.fileno()).st_size
        if not parts[0]:
            raise InputError(printable(path), "the file is empty")
        # UTF-16 has no three zeros in a row, and a crash leaves them only at the end.
        if is_text and bytes(3) in (parts[0].rstrip(b"\0") or parts[0]):
            raise InputError(printable(path), f"not a {what}: it is not text")
        while size <= limit and (part := file.read(_CHUNK_BYTES)):
            parts.append(part)
            size = max(size, sum(map(len, parts)))  # a pipe states none
    if size > limit:
        raise InputError(printable(path), f"past the limit of {max_megabytes:g} MB for a {what}")
    return b"".join(parts)


def read_text(path: AnyPath, max_megabytes: float, what: str) -> str:
    """A text file in any of the encodings that editors and spreadsheets write."""
    from charset_normalizer import from_bytes  # slow to import, and most runs read no text

    data = read_bytes(path, max_megabytes, what, is_text=True)
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    text = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if text is None:
        raise InputError(printable(path), f"not a {what}: it is not text")
    return str(text)


class Protection:
    """Refuses outputs that are inputs, by any link or spelling, or that share a name."""

    def __init__(self, inputs: Iterable[AnyPath]) -> None:
        self._taken = {self._identity(Path(path)): "an input" for path in inputs}
        self.renamed: dict[Path, Path] = {}

    def claim(self, output: Path) -> Path:
        if taker := self._taker(output):
            raise EyelineError(f"{output}: is also {taker}; choose another name")
        self._taken[resolved(output)] = "another output"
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
        near._taken = {resolved(name): taker for name in names if (taker := self._taker(name))}
        return near

    def _taker(self, output: Path) -> str | None:
        return self._taken.get(self._identity(output)) or self._taken.get(resolved(output))

    @staticmethod
    def _identity(path: Path) -> object:
        return (path.stat().st_dev, path.stat().st_ino) if path.exists() else resolved(path)


def protect(inputs: Iterable[AnyPath], outputs: Iterable[Path]) -> Protection:
    """Refuse outputs that will not do before the long work, not after it."""
    protection, tried = Protection(inputs), set[Path]()
    for output in outputs:
        if protection.claim(output).parent not in tried:
            tried.add(output.parent)
            _try_folder_of(output)
    return protection


def _try_folder_of(output: Path) -> None:
    with writing(output):
        if output.is_file() or not output.exists():
            folder = next(folder for folder in resolved(output).parents if folder.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                from tempfile import TemporaryFile  # slow to import, and it only finds the reason

                TemporaryFile(dir=folder).close()


@contextmanager
def writing(output: AnyPath) -> Iterator[None]:
    """Blame the system's errors on this output."""
    try:
        yield
    except BrokenPipeError:
        raise  # that is standard output, not this file
    except OSError as error:
        raise EyelineError(f"{output}: cannot be written: {error.strerror or error}") from error


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Give a name to write to, which becomes `path` when the block ends without an error."""
    if path.is_dir():
        raise EyelineError(f"{path}: is a folder; give a file's name")
    if path.exists() and not path.is_file():
        with writing(path), open(_open_patiently(path, os.O_WRONLY), "wb"):
            yield path  # a pipe or a device, which a rename would replace
        return
    final = resolved(path)
    # A cluster's workers write from threads, and those on different machines can share a process id.
    thread = "" if threading.current_thread() is threading.main_thread() else f"-{os.urandom(4).hex()}"
    draft = final.with_name(f"{_short(final.stem)}.partial-{os.getpid()}{thread}{final.suffix}")
    with writing(path):
        with suppress(FileExistsError):  # a file in the folder's place, which the next step says better
            final.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(final.stat().st_mode if final.exists() else 0o666)
            yield draft
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def discard_drafts(outputs: Iterable[Path]) -> None:
    """Remove what killed processes left of these outputs. Nobody else may be writing them."""
    folders = defaultdict[Path, set[str]](set)
    for output in outputs:
        final = resolved(output) if output.is_symlink() else output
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
