"""Frames a second that reach the studio's Live page, in headless Chromium on the same cores as the server.

python -m benchmarks.studio DATA
"""

import shutil
import subprocess
import time
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

from benchmarks.report import EYELINE, data_argument, show

SECONDS = 6


def rate_hz(page: Page) -> float:
    time.sleep(2)
    before = int(page.locator("canvas").get_attribute("data-frames"))
    time.sleep(SECONDS)
    return (int(page.locator("canvas").get_attribute("data-frames")) - before) / SECONDS


@click.command()
@data_argument
def main(data: Path) -> None:
    command = [*EYELINE, "studio", data / "video/webcam-720p.mp4", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            ).new_page()
            page.goto(next(word for word in server.stdout.readline().split() if word.startswith("http")))
            page.get_by_text("Start the camera").click()
            rates = {"gaze": rate_hz(page)}
            page.get_by_label("Before and after").check()
            rates["before and after"] = rate_hz(page)
        finally:
            server.terminate()
    show("The Live page, from 720p at 30 frames/s", {view: {"frames/s": rate} for view, rate in rates.items()}, 1)


if __name__ == "__main__":
    main()
