"""Photograph two pages for the README: the studio on the sample, and the report of made-up shoppers at a drawn shelf.

python -m training.readme_pages
"""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from playwright.sync_api import Page, sync_playwright

import eyeline

DOCS = Path(__file__).parents[1] / "docs"
WIDTH_PX, HEIGHT_PX = 1200, 870
SIZE_M, GRID, RATE_HZ = (2.4, 1.1), (6, 3), 15
# Where the shoppers' looks gather, in metres from the shelf's top left, and how often.
DRAWS = {(1.0, 0.5): 0.4, (1.45, 0.22): 0.25, (1.85, 0.55): 0.2, (0.45, 0.25): 0.1, (1.3, 0.85): 0.05}
SCENE = f"""format_version = 1
camera.position_m = [0, 0.5, 0]
[[surface]]
name = "shelf"
kind = "shelf"
size_m = {list(SIZE_M)}
centre_m = [0, 0, 0]
grid = {list(GRID)}
picture = "shelf.png"
"""


def shelf(rng: np.random.Generator) -> Image.Image:
    """Each cell holds a row of like boxes."""
    picture, cell_px = Image.new("RGB", (1440, 660), "#eee9e0"), (1440 // GRID[0], 660 // GRID[1])
    draw = ImageDraw.Draw(picture)
    for column, row in np.ndindex(GRID):
        count, height_px, hue = rng.integers(2, 5), rng.integers(100, 160), rng.integers(360)
        width_px, floor_px = (cell_px[0] - 16) / count, (row + 1) * cell_px[1] - 14
        draw.rectangle((0, floor_px, picture.width, floor_px + 14), "#8a7a66")
        for left_px in column * cell_px[0] + 12 + width_px * np.arange(count):
            box = (left_px, floor_px - height_px, left_px + width_px - 8, floor_px)
            draw.rounded_rectangle(box, 6, f"hsl({hue}, 45%, 55%)")
            draw.rectangle((box[0] + 8, box[1] + 30, box[2] - 8, box[1] + 62), "white")
    return picture


def shoppers(rng: np.random.Generator, count: int = 240) -> pd.DataFrame:
    """Their track table. One in three passes without a look at the shelf."""
    rows = []
    for face in range(count):
        places_m = rng.choice(list(DRAWS), rng.integers(2, 9), p=list(DRAWS.values()))
        points_m = np.repeat(rng.normal(places_m, (0.13, 0.07)).clip(0, SIZE_M), 7, axis=0)
        for step, point_m in enumerate(points_m + rng.normal(0, 0.004, points_m.shape)):
            look = ("shelf", *point_m) if face % 3 else (None, None, None)
            rows.append((face, "ok", "eyes", 5 * face + step / RATE_HZ, 0.0, -20.0, *look))
    columns = "face_id status aim time_s gaze_yaw_deg gaze_pitch_deg surface surface_x_m surface_y_m"
    return pd.DataFrame(rows, columns=columns.split())


def report(page: Page) -> Image.Image:
    """Its top, and under that its heat map."""
    rng = np.random.default_rng(3)
    with TemporaryDirectory() as folder:
        shelf(rng).save(Path(folder, "shelf.png"))
        (scene := Path(folder, "shelf.toml")).write_text(SCENE)
        path = eyeline.report(shoppers(rng), Path(folder, "r.html"), scene=scene, title="A made-up aisle")
        page.goto(path.as_uri())
    whole = photographed(page, full_page=True)
    first_px, heat_px = (round(page.locator(part).first.bounding_box()["y"]) for part in ("section", "#heat"))
    whole.paste(whole.crop((0, heat_px, WIDTH_PX, heat_px + HEIGHT_PX)), (0, first_px))
    return whole.crop((0, 0, WIDTH_PX, HEIGHT_PX))


def studio(page: Page) -> Image.Image:
    command = [sys.executable, "-m", "eyeline", "studio", eyeline.SAMPLE.name, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=eyeline.SAMPLE.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            page.get_by_role("button", name="Start the camera").click()
            page.get_by_text(re.compile(r"1 of 2 looking.* [1-9]\d frames/s")).wait_for()
            return photographed(page)
        finally:
            server.terminate()


def photographed(page: Page, full_page: bool = False) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot(full_page=full_page))).convert("RGB")


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": HEIGHT_PX})
        for make in (studio, report):
            make(page).save(DOCS / f"{make.__name__}.jpg", quality=82, optimize=True)


if __name__ == "__main__":
    main()
