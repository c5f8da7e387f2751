"""Time each network and a whole `track` on every device that this computer has, and compare with `cpu`'s results."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import click
import cv2
import numpy as np
import onnx
import pandas as pd

import eyeline
from benchmarks.report import BOX, EXISTING, GAZE, show, tracked
from eyeline import accelerators
from eyeline.arrays import Floats, Pixels
from eyeline.inference import MODELS, LiteNetwork, OnnxNetwork

NETWORKS = [*sorted(MODELS.glob("face_*.tflite")), *sorted(MODELS.glob("*.onnx"))]
HEAD = ["head_yaw_deg", "head_pitch_deg", "head_roll_deg"]


def face() -> Pixels:
    """The sample's left person."""
    return np.hsplit(cv2.cvtColor(cv2.VideoCapture(str(eyeline.SAMPLE)).read()[1], cv2.COLOR_BGR2RGB), 2)[0]


def prepared(path: Path, device: str, rgb: Pixels) -> Callable[[], list[Floats]]:
    """One run of a network on the picture."""
    if path.suffix == ".tflite":
        lite = LiteNetwork(path.stem, 128 if "short_range" in path.stem else 192, device)
        return partial(lite, cv2.resize(rgb, lite.size_px, interpolation=cv2.INTER_AREA))
    graph = onnx.load(path).graph
    shapes = {port.name: tuple(d.dim_value or 1 for d in port.type.tensor_type.shape.dim) for port in graph.input}
    network = OnnxNetwork(path, shapes, [port.name for port in graph.output], device)
    return partial(network, **{name: _filled(shape, rgb) for name, shape in shapes.items()})


def _filled(shape: tuple[int, ...], rgb: Pixels) -> Floats:
    if len(shape) == 2:
        return np.full(shape, 10.0)  # a turn in degrees
    image = cv2.resize(rgb, shape[2:0:-1]) if shape[3] == 3 else cv2.resize(rgb[..., 1], shape[:1:-1])
    return np.broadcast_to(image, shape).astype(np.float32)


def outputs_apart(ours: list[Floats], theirs: list[Floats]) -> float:
    """The largest difference in any output, as a share of that output's largest value, or of 1."""
    return float(np.max([abs(a - b).max() / max(abs(a).max(), 1) for a, b in zip(ours, theirs, strict=True)]))


def tables_apart(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    both = ours.merge(theirs, on=["source", "frame", "face_id", "status"], suffixes=("", " there"))

    apart = {"rows without a match": len(ours) + len(theirs) - 2 * len(both)}
    for name, columns in {"box px": BOX, "head deg": HEAD, "gaze deg": GAZE}.items():
        gaps = pd.concat([(both[column] - both[f"{column} there"]).abs() for column in columns]).dropna()
        apart |= {f"{name}, median": gaps.median(), f"{name}, most": gaps.max()}
    return apart


def _nudged(video: Path) -> pd.DataFrame:
    """The default's table, with the last bits of MediaPipe's outputs changed: what rounding alone does to it."""
    run = LiteNetwork.__call__
    with patch.object(LiteNetwork, "__call__", lambda *given: [each * np.float32(1 + 3e-7) for each in run(*given)]):
        return eyeline.track_table(video)


def _milliseconds(run: Callable[[], object]) -> float:
    times_s = []
    for _ in range(200):
        start_s = time.perf_counter()
        run()
        times_s.append(time.perf_counter() - start_s)
    return 1000 * float(np.median(times_s))


@click.command(help=__doc__)
@click.argument("video", type=EXISTING, default=eyeline.SAMPLE)
def main(video: Path) -> None:
    devices, rgb = accelerators.present(), face()
    times_ms, apart = {}, {}
    for path in NETWORKS:
        runs = {device: prepared(path, device, rgb) for device in devices}
        times_ms[path.stem] = {device: _milliseconds(run) for device, run in runs.items()}
        apart[path.stem] = {device: 1e6 * outputs_apart(runs["cpu"](), runs[device]()) for device in devices[1:]}
    show("One run, median ms", times_ms)
    show("The largest difference from cpu, in millionths of an output's size", apart, 1)
    tables, rows = {}, {}
    for device in devices:
        start_s = time.perf_counter()
        tables[device] = tracked(video, "--device", device)
        rows[device] = {"whole process, s": time.perf_counter() - start_s} | tables_apart(tables["cpu"], tables[device])
    rows["cpu, nudged by 3e-7"] = tables_apart(tables["cpu"], _nudged(video))
    show(f"eyeline track {video.name}, and its difference from cpu", rows)


if __name__ == "__main__":
    main()
