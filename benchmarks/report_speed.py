"""How long `eyeline report` takes on scripted recordings, and how often its intervals hold the truth.

python -m benchmarks.report_speed [--hours 10]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from benchmarks.report import EYELINE, cost, show
from eyeline import Scene
from eyeline.measures.intervals import difference, mean_time, share
from eyeline.tables.track import COLUMNS
from tests.studies import passers, screen_scene, shoppers, tracker


def full_width(table: pd.DataFrame) -> pd.DataFrame:
    """With numbers in the track table's other columns too, since they cost time to read."""
    random = np.random.default_rng(0)
    others = [name for name, kind in COLUMNS.items() if kind is float and name not in table and "screen" not in name]
    return table.assign(**{name: random.random(len(table)) for name in others}).reindex(columns=list(COLUMNS))


def timed(table: pd.DataFrame, scene: Scene | None) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        table.round(4).to_csv(Path(scratch, "t.csv"), index=False)
        if scene:
            scene.save(Path(scratch, "s.toml"))
        page, options = Path(scratch, "report.html"), ["--scene", Path(scratch, "s.toml")] if scene else []
        spent = cost(*EYELINE, "report", Path(scratch, "t.csv"), "-o", page, *options)
        del spent["peak MB"]  # it would count this process's tables
        return {"rows": len(table), **spent, "page kB": page.stat().st_size / 1e3}


def coverage(people: int, trials: int = 4000) -> dict[str, float]:
    """Two adverts that 30% and 40% of passers-by look at, for a log-normal time with a median of 1 s."""
    random, shares, mean_s, held = np.random.default_rng(0), np.array([0.3, 0.4]), np.exp(0.8**2 / 2), []
    for _ in range(trials):
        a, b = random.lognormal(0, 0.8, (2, people)) * (random.random((2, people)) < shares[:, None])
        truths = {
            "share": (share(a > 0), 0.3),
            "mean time": (mean_time(a), 0.3 * mean_s),
            "difference of shares": (difference(share(a > 0), share(b > 0)), 0.1),
            "difference of times": (difference(mean_time(a), mean_time(b)), 0.1 * mean_s),
        }
        held.append(
            {
                name: np.nan if np.isnan(each.low) else float(each.low <= truth <= each.high)
                for name, (each, truth) in truths.items()
            }
        )
    return dict(100 * pd.DataFrame(held).mean())


@click.command()
@click.option("--hours", default=1.0, help="The length of each recording.")
def main(hours: float) -> None:
    length_s, shelf, random = hours * 3600, Scene.template("shelf"), np.random.default_rng(0)
    script = [(random.normal((500, 250), (200, 100)), 0.3) for _ in range(round(length_s / 0.3))]
    rows = {
        "three faces at 30 frames/s": timed(full_width(passers([(0, length_s, length_s / 2)] * 3, length_s, 30)), None),
        "a shelf, three shoppers at a time, 8 s each": timed(full_width(shoppers(shelf, length_s)), shelf),
        "a tracker at 500 Hz, two regions": timed(tracker(script, 500, noise_px=3), screen_scene()),
    }
    show(f"The whole command, on {hours:g} h", rows, 1)
    show("How often a 95% interval holds the truth, %", {f"{n} people each": coverage(n) for n in (20, 100, 1000)}, 1)


if __name__ == "__main__":
    main()
