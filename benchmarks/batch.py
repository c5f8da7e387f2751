"""What resuming and sharing out a folder cost: `python -m benchmarks.batch PHOTOS VIDEO`."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from benchmarks.report import EXISTING, EYELINE, show
from eyeline.media.source import PHOTO_SUFFIXES, locate


def timed(*words: object, until_s: float | None = None) -> dict[str, float]:
    """The command's cost with its workers'. With `until_s`, it is killed then."""
    start_s, before, peak = time.monotonic(), os.times(), 0
    with psutil.Popen([*EYELINE, *map(str, words), "-q"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if until_s and time.monotonic() - start_s > until_s:
                process.kill()
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            time.sleep(0.05)
    if process.returncode and not until_s:
        sys.exit(f"eyeline {words[0]} failed")
    after = os.times()
    cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
    return {"wall s": time.monotonic() - start_s, "CPU s": cpu_s, "peak MB": peak / 1e6}


def filled(folder: Path, sources: list[Path], count: int) -> Path:
    folder.mkdir()
    for index, source in enumerate(islice(cycle(sources), count)):
        shutil.copyfile(source, folder / f"{index}{source.suffix}")
    return folder


@click.command()
@click.argument("photos", type=EXISTING)
@click.argument("video", type=EXISTING)
@click.option("--count", default=10_000, help="How many photos.")
@click.option("--videos", default=16, help="How many copies of the video.")
def main(photos: Path, video: Path, count: int, videos: int) -> None:
    with TemporaryDirectory() as scratch:
        stills = filled(Path(scratch, "photos"), locate(photos, PHOTO_SUFFIXES).paths, count)
        to_table = ("track", stills, "--jobs", 1, "-o", table := Path(scratch, "t.csv"))
        rows = {"to a pipe, which keeps no receipts": timed(*to_table[:-2]), "to a table": timed(*to_table)}
        whole = table.read_bytes()
        timed(*to_table, until_s=0.75 * rows["to a table"]["wall s"])
        rows["resumed after a kill at three quarters of that time"] = timed(*to_table)
        assert table.read_bytes() == whole
        show(f"{count} photos", rows, 1)

        clips, rows, tables = filled(Path(scratch, "videos"), [video], videos), {}, set()
        for jobs in sorted({1, 2, max(psutil.cpu_count() // 2, 1)}):
            rows[f"--jobs {jobs}"] = timed("track", clips, "--jobs", jobs, "-o", table)
            tables.add(table.read_bytes())
        assert len(tables) == 1
        show(f"{videos} videos", rows, 1)


if __name__ == "__main__":
    main()
