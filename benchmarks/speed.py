"""Whole processes, timed beside MediaPipe Face Mesh with irises in the same run.

python -m benchmarks.speed DATA --peer "PYTHON peer.py"

The peer's command takes `mesh VIDEO`, and `track FOLDER -o TABLE`.
"""

import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av
import click
import numpy as np
import psutil
from PIL import Image

from benchmarks.report import EYELINE, data_argument, show
from eyeline.media.frame import Frame
from eyeline.media.writer import video_writer
from eyeline.picture import ArrayPicture

FRAMES = 1200
OWN_FRAMES = """
import sys, cv2, eyeline
tracker, capture = eyeline.Tracker(), cv2.VideoCapture(sys.argv[1])
while (bgr := capture.read()[1]) is not None:
    tracker.update(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
"""
DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    sum(1 for _ in container.decode(video=0))
"""
LIBRARY = "import sys, eyeline; print(sum(len(o.faces) for o in eyeline.track(sys.argv[1])))"


def looped(source: Path, target: Path, height_px: int, frames: int) -> Path:
    """A clip of some length and size: the source forth and back, encoded once and then repeated."""
    with av.open(source) as container:
        pictures = [
            f.reformat(height_px * 16 // 9, height_px)
            for f, _ in zip(container.decode(video=0), range(150), strict=False)
        ]
    with av.open(target, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast", "crf": "22"})
        stream.cctx.width, stream.cctx.height = pictures[0].width, pictures[0].height
        packets = []
        for index, picture in enumerate(pictures + pictures[::-1]):
            picture.pts, picture.time_base, picture.pict_type = (
                index,
                stream.cctx.time_base or 1 / stream.cctx.framerate,
                0,
            )
            packets += stream.encode(picture)
        packets += stream.encode(None)
        for start in range(0, frames, len(packets)):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts, copy.time_base = packet.pts + start, packet.dts + start, packet.time_base
                copy.stream, copy.is_keyframe = stream, packet.is_keyframe
                container.mux(copy)
    return target


def twelve_faces(source: Path, scratch: Path) -> Path:
    """A gallery view: the same call twelve times, each at another moment."""
    with av.open(source) as container:
        tiles = [frame.reformat(640, 360, "rgb24").to_ndarray()[:, 80:560] for frame in container.decode(video=0)]
    tiles += tiles[::-1]
    with video_writer(target := scratch / "twelve.mp4") as write:
        for index in range(300):
            rows = np.reshape([tiles[(index + 40 * seat) % len(tiles)] for seat in range(12)], (3, 4, 360, 480, 3))
            rgb = rows.swapaxes(1, 2).reshape(1080, 1920, 3)
            write(rgb, Frame("", index, ArrayPicture(rgb), index, Fraction(1, 30), 1))
    return target


def timed(command: list[object]) -> tuple[float, float]:
    """A process's seconds, and its peak memory in MB."""
    start_s, peak = time.perf_counter(), 0
    with psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise click.ClickException(f"failed: {command}")
    return time.perf_counter() - start_s, peak / 1e6


def race(commands: dict[str, list[object]], repeats: int, frames: int | None = None) -> dict[object, dict[str, float]]:
    """The commands take turns, so that a busy moment on the computer costs them alike."""
    runs = [{name: timed(command) for name, command in commands.items()} for _ in range(repeats)]
    rows = {
        name: {"s": median(run[name][0] for run in runs), "MB": max(run[name][1] for run in runs)} for name in commands
    }
    for row in rows.values():
        row |= {"frames/s": frames / row["s"]} if frames else {}
        row |= {"× peer": rows["peer"]["s"] / row["s"]} if "peer" in rows else {}
    return rows


@click.command()
@data_argument
@click.option("--peer", required=True, help="The command that runs the peer, in its own environment.")
@click.option("--repeats", default=2, show_default=True)
def main(data: Path, peer: str, repeats: int) -> None:
    peer_words, webcam = shlex.split(peer), data / "video/webcam-720p.mp4"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        track = [*EYELINE, "track", "-o", scratch / "t.csv"]
        for source, height_px in ((webcam, 720), (webcam, 1080), (data / "video/hand-over-face.mp4", 1080)):
            clip = looped(source, scratch / "clip.mp4", height_px, FRAMES)
            commands = {"peer": [*peer_words, "mesh", clip], "eyeline track": [*track, clip]}
            commands["decoding alone"] = [sys.executable, "-c", DECODE, clip]
            if height_px == 720:
                commands["eyeline.track()"] = [sys.executable, "-c", LIBRARY, clip]
                commands["Tracker.update()"] = [sys.executable, "-c", OWN_FRAMES, clip]
                commands["--overlay"] = [*track, clip, "--overlay", scratch / "o.mp4"]
            show(f"{source.name} at {height_px}p, {FRAMES} frames", race(commands, repeats, FRAMES))
        clip = looped(webcam, scratch / "clip.mp4", 720, 10 * FRAMES)
        show("Ten times the length", race({"eyeline track": [*track, clip]}, 1, 10 * FRAMES))
        for clip in (webcam, data / "video/meeting.mp4", data / "video/crowd-1080p.mp4"):
            show(
                f"{clip.name} as it is",
                race({"peer": [*peer_words, "mesh", clip], "eyeline track": [*track, clip]}, repeats),
            )

        sizes = {
            "twelve faces, 1080p": twelve_faces(webcam, scratch),
            "4K": looped(webcam, scratch / "4k.mp4", 2160, 300),
        }
        show("300 frames", race({name: [*track, clip] for name, clip in sizes.items()}, 1, 300))

        (one := scratch / "one").mkdir()
        shutil.copy(data / "photos/distance-45cm.jpg", one)
        Image.open(data / "photos/group.jpg").resize((8484, 5656)).save(scratch / "large.jpg")
        for title, folder in {
            "One photo": one,
            "439 portraits": data / "portraits",
            "201 web photos": data / "nitec/images",
        }.items():
            commands = {
                "peer": [*peer_words, "track", folder, "-o", scratch / "p.csv"],
                "eyeline track": [*track, folder],
            }
            show(title, race(commands, repeats if folder == one else 1))
        Image.open(data / "photos/distance-45cm.jpg").resize((64, 48)).save(scratch / "small.jpg")
        show(
            "Other",
            race(
                {
                    "a thumbnail": [*track, scratch / "small.jpg"],
                    "48 megapixels": [*track, scratch / "large.jpg"],
                    "--help": [*EYELINE, "--help"],
                },
                repeats,
            ),
        )


if __name__ == "__main__":
    main()
