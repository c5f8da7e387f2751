"""Agreement with the people who labelled lund2013, sample by sample, as it is and with noise and loss added."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd
from scipy import io, signal
from sklearn.metrics import cohen_kappa_score as kappa

from benchmarks.report import data_argument, show
from eyeline.arrays import Flags, Floats
from eyeline.events.detect import Method, detect
from eyeline.events.samples import covered, runs

PX_PER_DEG = 31.5


class Recording(NamedTuple):
    time_s: Floats
    points_px: Floats
    is_fixation: Flags  # one row for each of the two coders


class Spoiling(NamedTuple):
    rate_hz: float
    noise_deg: float  # the standard deviation on each axis
    lost: float  # the share of samples, in bursts of 25 ms on average
    rough: bool = False  # the noise is correlated, swells and fades, and has spikes


CONDITIONS = {
    "as recorded": None,
    "0.3°, 5% lost": Spoiling(500, 0.3, 0.05),
    "infant": Spoiling(300, 0.4, 0.12, rough=True),
    "1°, 10% lost": Spoiling(300, 1.0, 0.1),
    "60 Hz": Spoiling(60, 0.3, 0.05),
    "webcam": Spoiling(30, 0.7, 0.05),
}


def lund(data: Path) -> list[Recording]:
    recordings = []
    for path in sorted((data / "trackers" / "lund2013").glob("*_MN.mat")):
        first, second = (
            io.loadmat(str(path).replace("_MN", coder), simplify_cells=True)["ETdata"]["pos"]
            for coder in ("_MN", "_RA")
        )
        count = min(len(first), len(second))
        points_px = np.where(first[:count, 3:5].any(axis=1, keepdims=True), first[:count, 3:5], np.nan)
        time_s = np.arange(count) * np.median(np.diff(first[:, 0])) / 1e6
        recordings.append(Recording(time_s, points_px, np.array([first[:count, 5], second[:count, 5]]) == 1))
    return recordings


def spoilt(recording: Recording, how: Spoiling | None, random: np.random.Generator) -> Recording:
    """The labels stay as they were, so a fixation must be carried across the loss that is added."""
    if how is None:
        return recording
    step_s = recording.time_s[1]
    kept = np.unique((np.arange(0, recording.time_s[-1], 1 / how.rate_hz) / step_s).round().astype(int))
    count, step_s = len(kept), max(step_s, 1 / how.rate_hz)
    noise = random.normal(size=(count, 2))
    if how.rough:
        swell = np.interp(np.arange(count), np.linspace(0, count, 20), random.normal(0, 0.5, 20))
        noise = signal.lfilter([0.8], [1, -0.6], noise, axis=0) * np.exp(swell)[:, None]
        noise += random.normal(0, 8, (count, 2)) * (random.random((count, 1)) < 0.01)
    points_px = recording.points_px[kept] + noise * how.noise_deg * PX_PER_DEG
    burst = max(0.025 / step_s, 1)
    starts = np.flatnonzero(random.random(count) < how.lost / burst)
    points_px[covered(starts, starts + random.geometric(1 / burst, len(starts)), count)] = np.nan
    return Recording(recording.time_s[kept], points_px, recording.is_fixation[:, kept])


def ours(time_s: Floats, points_px: Floats, method: Method = "adaptive") -> Flags:
    found = detect(time_s, points_px, method=method).query("kind == 'fixation'")
    return covered(time_s.searchsorted(found.start_s), time_s.searchsorted(found.end_s, "right"), len(time_s))


def plain(time_s: Floats, points_px: Floats) -> Flags:
    """A 50 ms median, then under 20 px of travel in 20 ms, for at least 60 ms."""
    step_s = np.diff(time_s).mean()
    smooth = pd.DataFrame(points_px).rolling(round(0.05 / step_s) | 1, center=True, min_periods=1).median()
    lag = max(round(0.02 / step_s), 1)
    travel_px = np.hypot(*smooth.diff(lag).shift(-(lag // 2)).to_numpy().T)
    starts, stops = runs(travel_px < 1000 * lag * step_s)
    keep = (stops - starts) * step_s >= 0.06
    return covered(starts[keep], stops[keep], len(time_s))


def peer(time_s: Floats, points_px: Floats, name: str) -> Flags:
    """pymovements' filters at their default thresholds."""
    import pymovements as pm
    from pymovements.transforms.numpy import pos2vel

    rate_hz, points_deg = 1 / np.diff(time_s).mean(), points_px / PX_PER_DEG
    options = {"timesteps": np.arange(len(time_s)), "minimum_duration": max(round(0.1 * rate_hz), 2)}
    if name == "ivt":
        found = pm.events.ivt(pos2vel(points_deg, sampling_rate=rate_hz, method="smooth"), **options)
    else:
        found = pm.events.idt(points_deg, **options)
    onsets, offsets = (found.frame[end].to_numpy().astype(int) for end in ("onset", "offset"))
    return covered(onsets, offsets + 1, len(time_s))


def agreement(find: Callable[[Floats, Floats], Flags], recordings: list[Recording]) -> float:
    """Cohen's kappa over all samples, as the mean of the two coders'."""
    found = np.concatenate([find(each.time_s, each.points_px) for each in recordings])
    return float(np.mean([kappa(found, coder) for coder in np.hstack([each.is_fixation for each in recordings])]))


METHODS = {
    "eyeline": ours,
    "eyeline, 30 px and 100 ms": partial(ours, method="radius"),
    "median and speed": plain,
    "pymovements I-VT": partial(peer, name="ivt"),
    "pymovements I-DT": partial(peer, name="idt"),
}


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    recordings, random = lund(data), np.random.default_rng(0)
    sets = {name: [spoilt(each, how, random) for each in recordings] for name, how in CONDITIONS.items()}
    parts = {"All": slice(None), "The half used for tuning": slice(0, None, 2), "The other half": slice(1, None, 2)}
    for title, part in parts.items():
        methods = METHODS if title == "All" else {"eyeline": ours}
        scores = {name: {key: agreement(find, sets[key][part]) for key in sets} for name, find in methods.items()}
        show(f"{title}: Cohen's kappa", scores, 3)
        coders = np.hstack([each.is_fixation for each in recordings[part]])
        found = np.concatenate([ours(each.time_s, each.points_px) for each in recordings[part]])
        print(f"\nMN with RA {kappa(*coders):.2f}; eyeline with each", [round(kappa(found, c), 2) for c in coders])
    hour_px = np.resize(np.vstack([each.points_px for each in recordings if each.time_s[1] < 0.003]), (1_800_000, 2))
    seconds = {}
    for name, find in list(METHODS.items())[:-1]:  # I-DT would take minutes
        start_s = time.process_time()
        find(np.arange(len(hour_px)) / 500, hour_px)
        seconds[name] = {"CPU seconds": time.process_time() - start_s}
    show("An hour at 500 Hz", seconds)


if __name__ == "__main__":
    main()
