import io
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageGrab

import eyeline
from eyeline.media.encoder import ENCODERS
from tests.clips import at, frame_times_s, sample_frames, scene, write_video
from tests.conftest import COMMAND

HEADER = (
    "source,frame,time_s,face_id,status,x0_px,y0_px,x1_px,y1_px,head_yaw_deg,head_pitch_deg,head_roll_deg,"
    "head_x_m,head_y_m,head_z_m,gaze_yaw_deg,gaze_pitch_deg,gaze_sd_deg,gaze_x,gaze_y,gaze_z,"
    "eye_open,contact_score,contact,screen_x_px,screen_y_px,surface,surface_x_m,surface_y_m,surface_sd_m,"
    "region,region_probability,aim,facing"
)


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", [*sample_frames()[:3], scene((800, 448))])


def test_every_format_holds_the_same_table(cli, clip):
    expected = eyeline.track_table(clip)
    for name in ("t.csv", "t.parquet", "t.jsonl"):
        assert cli("track", clip, "-o", name).exit_code == 0
    tables = [
        pd.read_csv("t.csv"),
        pd.read_parquet("t.parquet"),
        pd.read_json("t.jsonl", lines=True, precise_float=True),
    ]
    tables.append(pd.read_csv(io.StringIO(cli("track", clip).stdout)))
    tables.append(pd.DataFrame(map(json.loads, cli("track", clip, "--format", "jsonl").stdout.splitlines())))
    for table in tables:
        pd.testing.assert_frame_equal(table.astype(expected.dtypes.to_dict()), expected)


def test_what_was_not_measured_is_empty(cli, clip):
    lines = cli("track", clip.name).stdout.splitlines()
    assert (lines[0], lines[-1]) == (HEADER, "clip.mp4,3,0.12,,no_face" + "," * 29)


def test_the_sidecar_says_how_the_table_was_made(cli, clip, tmp_path):
    cli("track", clip.name, "-o", "t.csv", "--fov", "90")
    record = json.loads((tmp_path / "t.csv.json").read_text())
    assert (record["format_version"], record["eyeline_version"], record["complete"]) == (1, eyeline.__version__, True)
    assert record["settings"]["fov_deg"] == 90
    (camera,) = record["cameras"]
    assert (round(camera["fx_px"]), camera["origin"], camera["sources"]) == (400, "fov", ["clip.mp4"])


@pytest.mark.parametrize("encoder", ["libx264", "mpeg4"])
def test_the_overlay_has_the_inputs_frames_and_times(cli, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr("eyeline.media.encoder.ENCODERS", {encoder: ENCODERS[encoder]})
    odd = [frame[:-1, :-1] for frame in sample_frames()[:5]]
    source = write_video(tmp_path / "a.mkv", odd, [120, 150, 400, 408, 900], codec="ffv1")
    assert cli("track", source, "--overlay", "o.mp4").exit_code == 0
    assert frame_times_s("o.mp4") == pytest.approx(frame_times_s(source), abs=1e-4)


def test_the_overlay_draws_on_faces_only(cli):
    Image.fromarray(image := scene((1200, 448), (at(0), 0, 0))).save("a.png")
    cli("track", "a.png", "--overlay", "o.png")
    changed = (np.asarray(Image.open("o.png")) != image).any(axis=2)
    assert changed[:, :400].any() and changed[:, 400:800].any() and not changed[:, 800:].any()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--overlay", "./clip.mp4"], "is also an input"),
        (["--overlay", "link.mp4"], "is also an input"),
        (["-o", "clip.mp4", "--format", "csv"], "is also an input"),
        (["-o", "t.xlsx"], "should end in"),
        (["-o", "t.csv", "--overlay", "o.png"], "should end in"),
        (["-o", "clip.mp4/t.csv"], "cannot be written"),
        (["--model", "clip.mp4"], "not an ONNX network"),
    ],
)
def test_bad_options_lose_nothing(cli, clip, tmp_path, words, cause):
    os.link(clip, "link.mp4")
    content = clip.read_bytes()
    result = cli("track", "clip.mp4", *words)
    assert result.exit_code == 1 and cause in result.stderr
    assert clip.read_bytes() == content and len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_is_an_error(cli, clip):
    result = cli("track", clip, "-o", "/dev/full", "--format", "csv")
    assert result.exit_code == 1 and "No space left" in result.stderr


def test_a_files_name_does_not_become_a_formula(cli):
    Image.fromarray(at(0)).save("=1+1.png")
    assert cli("track", "=1+1.png").stdout.splitlines()[1].startswith("./=1+1.png,")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_valid_outputs(tmp_path):
    source = write_video(tmp_path / "long.mp4", sample_frames() * 6)
    words = ["track", source, "-q", "-o", tmp_path / "t.parquet", "--overlay", tmp_path / "o.mp4"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob("o.partial*")):
            time.sleep(0.02)
        assert not (tmp_path / "t.parquet").exists()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].startswith("Stopped")
    assert process.returncode == 130
    assert 0 < pd.read_parquet(tmp_path / "t.parquet").frame.nunique() == len(frame_times_s(tmp_path / "o.mp4")) < 750
    assert json.loads((tmp_path / "t.parquet.json").read_text())["complete"] is False


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen([*COMMAND, "track", "-q", eyeline.SAMPLE], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_show_opens_a_window_with_the_picture(screen, tmp_path):
    image = at(0).copy()
    image[-40:] = 255, 0, 255
    Image.fromarray(image).save(tmp_path / "a.png")
    with subprocess.Popen([*COMMAND, "track", tmp_path / "a.png", "--show"], env=screen) as process:
        for _ in range(300):
            shown = (np.asarray(ImageGrab.grab(xdisplay=screen["DISPLAY"])) == (255, 0, 255)).all(axis=2).sum()
            if shown or process.poll() is not None:
                break
            time.sleep(0.1)
        process.terminate()
    assert shown == 40 * 800


def test_a_run_that_reads_nothing_keeps_the_old_table(cli, tmp_path):
    (tmp_path / "bad.jpg").touch()
    (tmp_path / "t.csv").write_text("earlier")
    assert cli("track", ".", "-o", "t.csv").exit_code == 1 and (tmp_path / "t.csv").read_text() == "earlier"
