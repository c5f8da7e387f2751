"""The commands agree with each other, and the manual with the code."""

import inspect
import re
import shlex
import subprocess
import time
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

import click
import pandas as pd
import pytest
from PIL import Image, ImageGrab

import eyeline
from eyeline.cli import main
from eyeline.scene import TEMPLATES
from tests.clips import at
from tests.conftest import COMMAND
from tests.test_live import stream

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(group=main, before=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [(before + name, command)]


def blocks(page, language):
    return [code for kind, code in FENCED.findall(page.read_text("utf-8")) if kind == language]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in re.findall(r"(?m)^#+ (.+)", prose(page))}


@each_page
def test_links_and_anchors_resolve(page):
    def is_broken(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert list(filter(is_broken, links)) == []


@each_page
def test_examples_use_commands_options_and_names_that_exist(page):
    for line in re.findall(r"(?m)(?:^ *|&& )eyeline (.*?)(?= &&| \||$)", "".join(blocks(page, "sh"))):
        command, words = main, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context("eyeline", words)
    for code in blocks(page, "python"):
        compile(code, page.name, "exec")
        assert set(re.findall(r"\beyeline\.(\w+)", code)) <= set(eyeline.__all__)


def test_the_reference_lists_every_command_and_public_name():
    listed, python = (prose(ROOT / "docs" / name) for name in ("commands.md", "python.md"))
    assert [name for name, _ in commands() if f"`{name}`" not in listed] == []
    assert [name for name in eyeline.__all__ if not re.search(rf"`{name}\b", python)] == []


def test_the_reference_lists_every_keyword():
    python = prose(ROOT / "docs/python.md")
    rows = re.findall(r"(?m)^\| `((?:\w+\.)?\w+)\((?!\.)(.*)", python)
    assert len(rows) > 30
    for name, row in rows:
        for each in inspect.signature(attrgetter(name)(eyeline)).parameters.values():
            if each.kind is each.VAR_KEYWORD:
                assert [key for key in each.annotation.__args__[0].__annotations__ if f"`{key}`" not in python] == []
            elif each.kind is each.KEYWORD_ONLY:
                assert f"`{each.name}`" in row + python.partition("## Functions")[0], name
            else:
                assert re.search(rf"\b{each.name}\b", row.partition(")")[0]), name


def test_an_option_means_the_same_in_every_command():
    meanings = defaultdict(set)
    for _, command in commands():
        options = [each for each in command.params if isinstance(each, click.Option)]
        spellings = [spelling for option in options for spelling in option.opts]
        assert len(spellings) == len(set(spellings)) and all(option.help for option in options)
        for option in options:
            meanings[option.opts[-1]].add((option.metavar or "").strip("[]"))
    assert {name for name, metavars in meanings.items() if len(metavars) > 1} == {"--output", "--targets"}


def test_files_are_named_as_they_are_written_but_never_inside_a_table(cli, tmp_path):
    Path("party").mkdir()
    Image.fromarray(at(3.6)).save("party/a.jpg")
    assert cli("photos", "party", "-o", "r.csv").stdout == "Wrote r.csv\nWrote r-sheet.jpg\n"
    assert cli("track", "party", "-o", "t.csv", "-q").output == ""
    assert "Wrote" not in cli("photos", "party", "--sheet", "s.jpg").stdout
    (tmp_path / "piped.csv").symlink_to("/dev/stdout")
    piped = subprocess.run([*COMMAND, "track", "party/a.jpg", "-o", "piped.csv"], capture_output=True, text=True)
    assert piped.stdout.startswith("source,") and "Wrote" not in piped.stdout


def test_a_folder_of_tables_is_reported_like_its_files(cli, sample_table):
    Path("gaze").mkdir()
    assert "gaze: holds no tables" in cli("report", "gaze").stderr
    for name in ("p10.csv", "p2.csv", "p3.partial-17.csv", ".p4.csv"):
        sample_table.to_csv(f"gaze/{name}", index=False)
    assert cli("report", "gaze", "--tables", "numbers").stdout == "Wrote report.html\nWrote numbers\n"
    assert list(pd.read_csv("numbers/quality.csv").recording) == ["p2", "p10"]
    assert 'id="facing"' not in Path("report.html").read_text("utf-8")


def test_the_summary_of_a_scene_counts_what_its_log_does():
    watching = eyeline.watch(eyeline.SAMPLE, scene=TEMPLATES["shelf"], duration_s=2)
    views = [event for event in watching if event.kind == "view"]
    (totals,) = watching.views
    assert totals.views == len(views) > 0 and totals.viewers == len({view.face_id for view in views})
    assert totals.viewing_s == pytest.approx(sum(view.duration_s for view in views))


def test_a_stimulus_fills_the_screen_while_a_stream_is_tracked(cli, screen):
    Image.new("RGB", (50, 50), "red").save("advert.png")
    assert "a camera or a stream" in cli("track", eyeline.SAMPLE, "--stimulus", "advert.png").stderr
    assert "also an input" in cli("track", 0, "--stimulus", "advert.png", "--overlay", "advert.png").stderr
    rows = set()
    with stream([at(3.6)] * 1500) as url:
        words = ["track", url, "--stimulus", "advert.png", "--duration", "3", "-o", "t.csv"]
        with subprocess.Popen([*COMMAND, *words], env=screen) as tracking:
            while tracking.poll() is None:
                seen = ImageGrab.grab(xdisplay=screen["DISPLAY"])
                rows.add(tuple(seen.getpixel((x, 5)) == (255, 0, 0) for x in (127, 128, 895, 896)))
                time.sleep(0.2)
    assert (False, True, True, False) in rows, "768 px square, in the middle of 1024"
    table = pd.read_csv("t.csv")
    assert tracking.returncode == 0 and table.frame.min() > 0 and table.time_s.max() - table.time_s.min() < 3


def test_an_unknown_profile_names_those_that_there_are(cli):
    eyeline.Profile((1, 2)).save("desk")
    assert "no profile has that name; there are desk" in cli("track", eyeline.SAMPLE, "--profile", "dsek").stderr
