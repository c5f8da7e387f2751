"""Recognition: rank-1, the threshold's error rates, and what `--identity` costs.

python -m benchmarks.identity DATA [accuracy] [threshold] [speed]
"""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from PIL import Image
from scipy.stats import norm

import eyeline
from benchmarks.report import EYELINE, cost, data_argument, show
from benchmarks.side_light import side_lit
from eyeline.arrays import Floats
from eyeline.identity.matching import threshold
from eyeline.media.source import locate
from eyeline.pipelines.run import Run
from eyeline.pipelines.sightings import sightings

CHOSEN_ON = 20  # orl's first people helped to choose the method; the rest only measure
CLIPS = ("webcam-720p.mp4", "meeting.mp4", "three-people.avi", "crowd-1080p.mp4")


def identified(probes: Path, gallery: Path) -> pd.DataFrame:
    """The largest face of each photo. A photo in which none is found counts as wrong."""
    table = gallery.with_name("who.parquet")
    subprocess.run([*EYELINE, "identify", "-q", probes, "--gallery", gallery, "-o", table], check=True)
    rows = pd.read_parquet(table).drop_duplicates("source")
    paths = [Path(source) for source in rows["source"]]
    return rows.assign(truth=[path.parent.name for path in paths], kind=[path.parent.parent.name for path in paths])


def rates(rows: pd.DataFrame) -> dict[str, float]:
    is_right, is_named = (rows["nearest"] == rows["truth"]).fillna(False), rows["match"].eq(True)
    shares = {"found": rows["nearest"].notna(), "rank-1": is_right, "named": is_right & is_named}
    return {"photos": len(rows)} | {name: 100 * each.mean() for name, each in shares.items()}


def place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def accuracy(data: Path, scratch: Path) -> None:
    tracker = eyeline.Tracker()
    for path in sorted((data / "orl").glob("s*/*.pgm")):
        who, image = path.parent.name, np.asarray(Image.open(path))
        if path.stem == "1":
            shutil.copy(path, place(scratch / "orl" / who / path.name))
            continue
        face = tracker.update(image).faces[0]
        x0, y0, x1, y1 = map(round, face.box)
        kinds = {
            "as taken": image,
            "side light": side_lit(image, face.landmarks_px, 70 * (-1) ** int(path.stem)),
            "cut to the face": image[y0:y1, x0:x1],
        }
        for kind, pixels in kinds.items():
            Image.fromarray(pixels).save(place(scratch / "probes" / kind / who / path.name))
    rows = identified(scratch / "probes", scratch / "orl")
    groups = {"all": rows, "held out": rows[rows["truth"].str[1:].astype(int) > CHOSEN_ON]}
    table = {f"orl, {kind}, {name}": rates(own) for name, each in groups.items() for kind, own in each.groupby("kind")}
    for kind, folder in [("neutral_front", "london"), ("smiling_front", "smiling")]:
        for path in (data / "london" / kind).glob("*.jpg"):
            shutil.copy(path, place(scratch / folder / path.name[:3] / path.name))
    show(
        "Identification, %", table | {"london, smiling": rates(identified(scratch / "smiling", scratch / "london"))}, 1
    )


def embedded(folder: Path) -> tuple[Floats, np.ndarray]:
    """The distances between all photos, and whose each is."""
    found = [own[0] for own in sightings(Run(locate(folder))) if own[0].template is not None]
    templates, paths = np.array([each.template for each in found]), [Path(each.source) for each in found]
    names = [path.parent.name if folder.name == "orl" else path.name[:3] for path in paths]
    return np.linalg.norm(templates[:, None] - templates, axis=2), np.array(names)


def thresholds(data: Path, scratch: Path, sets: tuple[str, ...] = ("london", "orl")) -> None:
    random, table = np.random.default_rng(0), {}
    for name in sets:
        apart, who = embedded(data / name)
        strangers, people = np.sort(apart[np.triu(who[:, None] != who)]), np.unique(who)
        nearest = np.arange(len(strangers) // 100)
        sd, mean = np.polyfit(norm.ppf((nearest + 0.5) / len(strangers)), strangers[nearest], 1)
        print(f"{name}: the nearest 1% of {len(strangers):,} pairs of strangers fit mean {mean:.3f}, sd {sd:.3f}")
        for size in (1, 10, len(people) - 1):
            false, missed = [], []
            for _ in range(1000):
                members = random.choice(people, size, replace=False)
                gallery = [random.choice(np.flatnonzero(who == each)) for each in members]
                least, is_member = apart[:, gallery].min(axis=1), np.isin(who, members)
                false.append(np.mean(least[~is_member] <= threshold(size)))
                missed.append(np.mean(least[is_member & (least > 0)] > threshold(size)))
            shares = {"strangers named, %": 100 * np.mean(false), "members unknown, %": 100 * np.mean(missed)}
            table[f"{name}, gallery of {size}"] = {"threshold": threshold(size), **shares}
    show("At a false-match rate of 1%", table)


def speed(data: Path, scratch: Path, repeats: int = 5) -> None:
    def timed(clip: str, *options: str) -> tuple[float, float]:
        spent = cost(*EYELINE, "track", "-q", data / "video" / clip, "-o", scratch / "t.csv", *options)
        return spent["wall s"], spent["CPU s"]

    table = {}
    for clip in CLIPS:
        plain, recognising = np.min([[timed(clip), timed(clip, "--identity")] for _ in range(repeats)], axis=0)
        rows, (slower, more_cpu) = pd.read_csv(scratch / "t.csv"), 100 * (recognising / plain - 1)
        counts = {"tracks": rows["face_id"].nunique(), "people": rows["person"].nunique()}
        table[clip] = {**counts, "plain_s": plain[0], "slower, %": slower, "more CPU, %": more_cpu}
    show(f"`track --identity`, the best of {repeats}", table, 1)


PARTS = {"accuracy": accuracy, "threshold": thresholds, "speed": speed}


@click.command()
@data_argument
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in parts or PARTS:
        with TemporaryDirectory() as scratch:
            PARTS[part](data, Path(scratch))


if __name__ == "__main__":
    main()
