"""A part is an append-only file of JSON lines: for each input, a list of rows a frame, and then its receipt."""

import json
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.tables.writers import Row

SUFFIX = ".v1.jsonl"  # with the format's version


def stamp(path: AnyPath) -> str | None:
    """What changes when a file does. Copying can keep the first two, but not the third."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@dataclass
class Receipt:
    """What became of one input."""

    path: str
    key: str  # of the input and all else that the result depends on
    problems: list[tuple[str, str]]  # source and cause
    is_whole: bool = True  # not cut short by a stop
    had_setback: bool = False  # a problem that is not the file's own, such as a full disk
    camera: dict[str, Any] | None = None
    output: str | None = None
    output_stamp: str | None = None
    part: str = ""
    start: int = 0
    size: int = 0
    checksum: int = 0

    @property
    def has_own_output(self) -> bool:
        return self.output is not None and self.output_stamp is not None and stamp(self.output) == self.output_stamp

    def holds_for(self, key: str) -> bool:
        return self.key == key and self.is_whole and not self.problems and (not self.output or self.has_own_output)

    def rows(self, folder: Path) -> Iterator[list[list[Any]]]:
        if not self.size:
            return
        with open(f"{folder}/{self.part}", "rb") as file:  # noqa: PTH123  Making a Path takes longer than this read.
            file.seek(self.start)
            left = self.size
            while left > 0:
                left -= len(line := file.readline())
                if not line:
                    raise EyelineError(f"{file.name}: was cut short; run the job again")
                yield json.loads(line)


class Part:
    def __init__(self, folder: Path) -> None:
        self._folder, self._name = folder, f"{os.urandom(8).hex()}{SUFFIX}"
        self._start = self._size = self._checksum = 0
        with writing(folder):
            self._file = (folder / self._name).open("xb")

    def add(self, rows: Sequence[Row]) -> None:
        line = _line(rows)
        self._size, self._checksum = self._size + len(line), zlib.crc32(line, self._checksum)
        with writing(self._folder):
            self._file.write(line)

    def sign(self, receipt: Receipt) -> Receipt:
        """End an input's rows. From here on they outlive this process."""
        receipt.part, receipt.checksum = self._name, self._checksum
        receipt.start, receipt.size = self._start, self._size
        line = _line(vars(receipt))
        with writing(self._folder):
            self._file.write(line)
            self._file.flush()
        self._start, self._size, self._checksum = self._start + self._size + len(line), 0, 0
        return receipt

    def close(self) -> None:
        with writing(self._folder):
            self._file.close()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EyelineError(f"{output}: cannot be written: {error.strerror or error}") from error


def receipts_in(folder: Path) -> Iterator[Receipt]:
    """Those whose rows are intact. A kill or a power cut may have left a part in any state."""
    for part in folder.glob(f"*{SUFFIX}"):
        size = checksum = 0
        with part.open("rb") as file:
            for line in file:
                if not line.startswith(b"{"):
                    size, checksum = size + len(line), zlib.crc32(line, checksum)
                    continue
                with suppress(ValueError, TypeError):
                    receipt = Receipt(**json.loads(line))
                    found = (part.name, file.tell() - len(line) - size, size, checksum)
                    if (receipt.part, receipt.start, receipt.size, receipt.checksum) == found:
                        yield receipt
                size = checksum = 0


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"
