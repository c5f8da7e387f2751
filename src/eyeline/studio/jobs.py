"""Work on dropped files, one job at a time, in a temporary folder that goes when the studio does."""

import os
import shutil
import threading
import traceback
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Literal

from pydantic import BaseModel, Field

import eyeline
from eyeline.errors import EyelineError
from eyeline.media.source import VIDEO_SUFFIXES
from eyeline.pipelines.run import RunOptions
from eyeline.studio import scene_store
from eyeline.studio.shared import Named, profile_file

MAX_JOBS = 200


class Order(BaseModel):
    kind: Literal["track", "correct", "photos"]
    profile: Named | None = None
    scene: Named | None = None
    strength: float = Field(1.0, ge=0, le=1.5)


@dataclass
class Job:
    order: Order
    folder: Path
    state: Literal["uploading", "waiting", "running", "done", "failed", "cancelled"] = "uploading"
    names: list[str] = field(default_factory=list)
    progress: float | None = None
    problems: list[str] = field(default_factory=list)
    results: dict[str, Path] = field(default_factory=dict)  # by their names for the page
    stop: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        inputs, outputs = self.folder / "in", self.folder / "out"
        if not self.stop.is_set():
            self.state = "running"
            try:
                self._work(inputs, outputs)
                self._collect(outputs)
            except (EyelineError, OSError) as error:
                self._note(error)
            except Exception as error:  # noqa: BLE001  # the pool would swallow it, and the page would give no cause
                traceback.print_exc()
                self._note(error)
            self.state = "done" if self.results else "failed"
        if self.stop.is_set():
            self.state, self.results, self.problems = "cancelled", {}, []
        shutil.rmtree(inputs if self.results else self.folder, ignore_errors=True)

    def _work(self, inputs: Path, outputs: Path) -> None:
        order, lone = self.order, inputs / self.names[0] if len(self.names) == 1 else None
        options: RunOptions = {"stop": self.stop, "on_problem": self._note, "progress": self._advance}
        options["profile"] = profile_file(order.profile) if order.profile else None
        options["relative_to"] = inputs
        is_video = lone and lone.suffix.lower() in VIDEO_SUFFIXES | {".gif"}
        if order.kind == "photos":
            eyeline.photos(inputs, outputs / "ranking.csv", sheet=outputs / "pictures/best.jpg", **options)
        elif order.kind == "correct":
            name = lone and (f"{lone.stem}-corrected{'.mp4' if is_video else lone.suffix}")
            eyeline.correct(lone or inputs, outputs / "pictures" / (name or ""), strength=order.strength, **options)
        else:
            options["scene"] = scene_store.path_of(order.scene) if order.scene else None
            name, table = lone and f"{lone.stem}-tracked{'.mp4' if is_video else '.jpg'}", outputs / "table.csv"
            eyeline.track(lone or inputs, **options).save(table, overlay=outputs / "pictures" / (name or ""))
            if not self.stop.is_set():
                eyeline.report(table, outputs / "report.html", title=lone.name if lone else f"{len(self.names)} files")

    def _collect(self, outputs: Path) -> None:
        pictures = sorted(outputs.glob("pictures/*"))
        if len(pictures) > 1:
            with zipfile.ZipFile(outputs / "pictures.zip", "w") as archive:
                for path in pictures:
                    archive.write(path, path.name)
        downloads = [path for path in sorted(outputs.glob("*.*")) if path.suffix != ".json"]
        self.results = {path.name: path for path in pictures + downloads}

    def _advance(self, done: int, total: int | None) -> None:
        self.progress = min(done / total, 1) if total else None

    def _note(self, problem: Exception) -> None:
        self.problems.append(str(problem).replace(f"{self.folder / 'in'}{os.sep}", "").replace(str(self.folder), ""))


class Jobs(dict[str, Job]):
    def __init__(self) -> None:
        self._root = TemporaryDirectory(prefix="eyeline-studio-", ignore_cleanup_errors=True)
        self._worker = ThreadPoolExecutor(1, "eyeline-job")

    def add(self, order: Order) -> str:
        if len(self) >= MAX_JOBS:
            raise EyelineError(f"past the limit of {MAX_JOBS} jobs; remove some")
        folder = Path(mkdtemp(dir=self._root.name))
        self[folder.name] = Job(order, folder)
        return folder.name

    def start(self, job: Job) -> None:
        if job.state != "uploading" or not job.names:
            raise EyelineError("a job starts once, after its files")
        job.state = "waiting"
        self._worker.submit(job.run)

    def remove(self, key: str) -> None:
        """Cancel a job that is under way, which then clears up after itself, or forget one that is not."""
        if not (job := self.get(key)):
            return
        job.stop.set()
        if job.state != "running":
            shutil.rmtree(self.pop(key, job).folder, ignore_errors=True)

    def close(self) -> None:
        for job in self.values():
            job.stop.set()
        self._worker.shutdown()
        self._root.cleanup()
