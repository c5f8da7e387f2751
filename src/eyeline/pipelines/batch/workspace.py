"""The hidden folder that holds a job's lock and its parts, until the job is finished."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from os import fsencode, urandom
from pathlib import Path
from tempfile import TemporaryDirectory

from eyeline.errors import EyelineError
from eyeline.files import discard_drafts
from eyeline.pipelines.batch.parts import SUFFIX, receipts_in, writing

NAME = ".eyeline-unfinished"


@dataclass
class Workspace:
    folder: Path
    # Workers go on only while this file exists. It lists the outputs, so that the next run can clear up after a kill.
    permit: Path
    is_finished: bool = False
    had_setback: bool = False  # so the job will be run again, though it came to its end

    def stop_workers(self) -> None:
        self.permit.unlink(missing_ok=True)


@contextmanager
def workspace(table: Path | None, copies: Path | None, outputs: Sequence[Path]) -> Iterator[Workspace]:
    """Take sole charge of a table and a folder of copies. With neither, there is nothing to resume."""
    with ExitStack() as stack:
        folders = []
        if table:
            real = table.resolve()
            beside = real.with_name(f"{NAME}-{sha256(fsencode(real.name)).hexdigest()[:8]}")
            folders.append(stack.enter_context(_locked(beside, table)))
        if copies:
            folders.append(stack.enter_context(_locked(copies.absolute() / NAME, copies)))
        folder = folders[0] if folders else Path(stack.enter_context(TemporaryDirectory(prefix="eyeline-")))
        own = [output.absolute() for output in outputs]
        discard_drafts([*own, *(output for each in folders for output in _revoked(each))])
        space = Workspace(folder, folder / f"{urandom(8).hex()}.permit")
        try:
            with writing(table or copies or folder):
                space.permit.write_text(json.dumps([str(output) for output in own]))
            yield space
        finally:
            space.stop_workers()
            discard_drafts(own)  # of workers that died
            for part in list(folder.glob(f"*{SUFFIX}")) if space.is_finished and not space.had_setback else ():
                part.unlink()


def _revoked(folder: Path) -> Iterator[Path]:
    """Stop the workers of runs that were killed, and give those runs' outputs."""
    for permit in list(folder.glob("*.permit")):
        with suppress(ValueError):
            yield from map(Path, json.loads(permit.read_text()))
        permit.unlink()


@contextmanager
def _locked(folder: Path, output: Path) -> Iterator[Path]:
    """The folder is left behind only with work in it. The system frees the lock however its holder ends."""
    from filelock import FileLock, Timeout  # slow to import, and a single file needs no lock

    made = [parent for parent in folder.parents if not parent.exists()]
    lock = FileLock(folder / "lock", blocking=False)
    with writing(output):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise EyelineError(f"{output}: another run is writing it; wait for that, or choose another name") from None
    try:
        yield folder
    finally:
        is_spent = not any(receipts_in(folder))
        if is_spent:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            if is_spent and folder.exists():
                (folder / "lock").unlink(missing_ok=True)  # Windows and NFS keep it while it is open
                folder.rmdir()
            for parent in made:
                parent.rmdir()
