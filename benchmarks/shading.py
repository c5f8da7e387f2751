"""How near `scan` comes to a rendered head, from known lights and from one photo, beside the unmoulded face."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import click
import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.report import data_argument, show
from eyeline.arrays import Floats, Pixels
from eyeline.faces.search import Search
from eyeline.geometry.angles import direction
from eyeline.geometry.planar import transform
from eyeline.photo import read_rgb
from eyeline.picture import ArrayPicture
from eyeline.pipelines.scan_photos import Face
from eyeline.shading.lamps import under_lamps
from eyeline.shading.mould import mould
from eyeline.shading.relief import Relief
from eyeline.solids.light import encoded, linear
from training.render.fields import sample
from training.render.lamplit import CAMERA, Sitting

AIM_SD_DEG, STRENGTH_SD = 2.0, 0.03  # how wrong the table is


def ring(count: int, off_deg: float) -> Floats:
    turns = 2 * np.pi * (np.arange(count) + 0.5) / count
    return off_deg * np.column_stack([np.cos(turns), np.sin(turns)])


def errors(relief: Relief, sitting: Sitting) -> tuple[float, float]:
    """The mean angle between normals, and the mean gap in depth. One view gives no distance, so that is matched."""
    at_px = transform(relief.window.image_from_crop(relief.mask.shape), np.argwhere(relief.mask)[:, ::-1] + 0.5) - 0.5
    points_m, normals = (sample(np.float32(grid), *at_px.T) for grid in (sitting.points_m, sitting.normals))
    seen = np.isfinite(points_m[:, 2])
    cosines = (normals * relief.normals).sum(axis=1)[seen] / np.linalg.norm(normals[seen], axis=1)
    true_m, found_m = points_m[seen, 2], relief.points_m[seen, 2]
    gaps_m = found_m * np.median(true_m / found_m) - true_m
    return np.degrees(np.arccos(cosines.clip(-1, 1))).mean(), 1000 * abs(gaps_m).mean()


def fitted(photos: list[Pixels]) -> Relief:
    return Face.find(ArrayPicture(np.mean(photos, axis=0).astype(np.uint8)), CAMERA, "the render").relief


def scans(sitting: Sitting, rng: Generator) -> Iterator[tuple[str, Relief, Relief]]:
    """For each way to scan, the fitted face and the result."""
    textured = sitting._replace(albedo=sitting.textured)
    for name, angles_deg, picks in (
        ("40° off the lens", ring(8, 40), [(8, False), (4, False), (2, False), (2, True), (1, True)]),
        ("6° off the lens", ring(4, 6), [(4, False), (4, True)]),
    ):
        true_deg = angles_deg + rng.normal(0, AIM_SD_DEG * abs(angles_deg).max() / 40, angles_deg.shape)
        gains = np.exp(rng.normal(0, STRENGTH_SD, len(true_deg)))
        lights = [gain * np.array(sitting.light(direction(*each))) for each, gain in zip(true_deg, gains, strict=True)]
        photos = [textured.photo(light, rng) for light in lights]
        for count, is_known in picks:
            chosen = np.arange(count) * (len(photos) // max(count, 4)) - 2
            face = fitted([photos[index] for index in chosen])
            colours = np.stack([linear(face.sample(ArrayPicture(photos[index]))) for index in chosen], axis=1)
            albedo = linear(face.sample(ArrayPicture(encoded(textured.albedo)))) if is_known else None
            lamps = np.array([direction(*each) for each in angles_deg[chosen]])
            title = f"{count} light{'s' * (count > 1)}, {name}{', albedo known' * is_known}"
            yield title, face, under_lamps(face, colours, lamps, albedo)[0]
    for name, yaw_deg, pitch_deg in (("side", rng.choice([-35, 35]), 25), ("front", 0, 8)):
        light = sitting.light(direction(yaw_deg, pitch_deg))
        for skin, head in (("even", sitting), ("textured", textured)):
            face = fitted([photo := head.photo(light, rng, ambient=0.25)])
            yield f"one photo, {name} light, {skin} skin", face, mould(face, linear(face.sample(ArrayPicture(photo))))


def sittings(paths: list[Path], relief: float = 1.0) -> Iterator[tuple[Sitting, Generator]]:
    for path in paths:
        rgb = cv2.resize(read_rgb(path), (540, 540), interpolation=cv2.INTER_AREA)
        rng = np.random.default_rng(int(path.stem[:3]))
        yield Sitting.of(rgb, Search(takes_rough=False).in_photo(ArrayPicture(rgb))[0].points_px, rng, relief), rng


@click.command(help=__doc__)
@data_argument
@click.option("--heads", default=8, help="How many.")
@click.option("--first", default=10, help="Where to start. The constants were chosen on heads before the tenth.")
@click.option("--relief", default=1.0, help="The height of the random swellings; 0 leaves them out.")
def main(data: Path, heads: int, first: int, relief: float) -> None:
    rows = defaultdict(list)
    for sitting, rng in sittings(sorted(data.glob("london/neutral_front/*.jpg"))[first : first + heads], relief):
        for name, face, result in scans(sitting, rng):
            (fit_deg, fit_mm), (deg, mm) = errors(face, sitting), errors(result, sitting)
            rows[name].append((fit_deg, deg, fit_mm, mm, heads * (deg < fit_deg)))
    columns = ["unmoulded °", "scan °", "unmoulded mm", "scan mm", "heads with better normals"]
    table = {name: dict(zip(columns, np.mean(values, axis=0), strict=True)) for name, values in rows.items()}
    show(f"{heads} rendered heads, in {process_time():.0f} s of CPU", table)


if __name__ == "__main__":
    main()
