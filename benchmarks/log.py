"""`watch --db` under load: several live cameras, memory over a long replay, and the dashboard on a large log.

python -m benchmarks.log cameras DATA
python -m benchmarks.log memory DATA --minutes 60
python -m benchmarks.log dashboard --events 1000000 [--db URL]
"""

import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import av
import click
import numpy as np
import pandas as pd
import psutil

from benchmarks.report import EYELINE, data_argument, show
from benchmarks.speed import looped, timed
from eyeline.scene import TEMPLATES
from tests.shop import fill, shoppers

RATE, EVENTS_A_SHOPPER = 30, 4
clip_option = click.option("--clip", default="video/webcam-720p.mp4", show_default=True)


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    context.obj = Path(context.with_resource(TemporaryDirectory()))
    os.environ["EYELINE_HOME"] = str(context.obj)


@contextmanager
def played(clip: Path) -> Iterator[str]:
    """The URL of a stream on loopback, which sends the clip's packets as they are, at the speed of play."""

    def serve() -> None:
        with suppress(OSError, av.FFmpegError), listener.accept()[0] as peer, peer.makefile("wb", 0) as file:  # noqa: SIM117
            with av.open(clip) as source, av.open(file, "w", "mpegts", {"flush_packets": "1"}) as out:
                stream, start_s = out.add_stream_from_template(source.streams.video[0]), time.monotonic()
                for index, packet in enumerate(each for each in source.demux(video=0) if each.size):
                    time.sleep(max(start_s + index / RATE - time.monotonic(), 0))
                    packet.stream = stream
                    out.mux(packet)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def watch(*words: object) -> list[str]:
    return [*EYELINE, "watch", *map(str, words), "--scene", str(TEMPLATES["shelf"]), "--db"]


@main.command()
@data_argument
@clip_option
@click.option("--count", default=4, show_default=True)
@click.option("--seconds", default=60, show_default=True)
@click.pass_obj
def cameras(scratch: Path, data: Path, clip: str, count: int, seconds: int) -> None:
    """The frames that were tracked of each live 720p stream, by the log's own health reports."""
    video = looped(data / clip, scratch / "clip.mp4", 720, (seconds + 10) * RATE)
    with ExitStack() as stack:
        urls = [stack.enter_context(played(video)) for _ in range(count)]
        lines = subprocess.run(watch(*urls, "--duration", seconds), stdout=subprocess.PIPE, check=True).stdout
    health = pd.DataFrame(map(json.loads, lines.splitlines())).dropna(subset="frames_per_s")
    sums = health.assign(frames=health["frames_per_s"] * health["duration_s"]).groupby("camera").sum(numeric_only=True)
    rates, cpu_s = sums["frames"] / sums["duration_s"], os.times().children_user + os.times().children_system
    row = {"slowest, frames/s": rates.min(), "mean, frames/s": rates.mean(), "cores used": cpu_s / seconds}
    row["slowest after the first 5 s"] = health["frames_per_s"][health["start_s"] >= 5].min()
    show(f"{count} cameras for {seconds} s", {clip: row | {"CPU ms a frame": 1000 * cpu_s / sums["frames"].sum()}})


@main.command()
@data_argument
@clip_option
@click.option("--minutes", default=60.0, show_default=True)
@click.pass_obj
def memory(scratch: Path, data: Path, clip: str, minutes: float) -> None:
    """The resident memory in each sixth of a replay."""
    video, sizes = looped(data / clip, scratch / "clip.mp4", 720, round(minutes * 60 * RATE)), []
    with psutil.Popen(watch(video), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss / 1e6)
            time.sleep(0.2)
    if process.returncode:
        raise click.ClickException("`watch` failed")
    show(f"{minutes:g} minutes", {"peak MB": dict(enumerate(map(max, np.array_split(sizes, 6)), 1))}, 0)


@main.command()
@click.option("--events", default=1_000_000, show_default=True)
@click.option("--days", default=365, show_default=True)
@click.option("--db", help="An empty database.  [default: a SQLite file]")
@click.pass_obj
def dashboard(scratch: Path, events: int, days: int, db: str | None) -> None:
    """The studio's answers about four shelves, in the order in which they were asked."""
    db, start_s, today = db or str(scratch / "log.db"), time.process_time(), date.today()
    records = shoppers(events // EVENTS_A_SHOPPER + 9, time.time() - days * 86_400, days * 86_400, tuple("abcd"))
    fill(db, islice(records, events + 4))
    rows: dict[object, dict[str, float]] = {"storing them": {"CPU s": time.process_time() - start_s}}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with psutil.Popen([*EYELINE, "studio", "--no-browser", "--port", str(port), "--db", db]) as studio:
        try:
            while studio.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/"):
                    break
                time.sleep(0.2)
            periods = {"today, the first answer": 0, "today": 0, "7 days": 6, "30 days": 29, "all": days + 1}
            for name, back in periods.items():
                start_s, cpu_s = time.perf_counter(), sum(studio.cpu_times()[:2])
                with urlopen(f"http://127.0.0.1:{port}/api/dashboard?since={today - timedelta(back)}") as answer:
                    answer.read()
                rows[name] = {"s": time.perf_counter() - start_s, "CPU s": sum(studio.cpu_times()[:2]) - cpu_s}
        finally:
            studio.terminate()
    rows["`eyeline report`"] = {"s": timed([*EYELINE, "report", db, "-o", scratch / "r.html"])[0]}
    show(f"{events:,} events over {days} days", rows)


if __name__ == "__main__":
    main()
