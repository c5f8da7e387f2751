"""However a picture is stored, it gives the plain file's result; and bad files fail clearly."""

import struct
import wave
import zlib
from fractions import Fraction

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
import eyeline.photo  # registers HEIC with Pillow
from tests.clips import at, sample_frames, write_video

ANGLES = ["head_yaw_deg", "head_pitch_deg", "head_roll_deg", "gaze_yaw_deg", "gaze_pitch_deg"]
BOX = ["x0_px", "y0_px", "x1_px", "y1_px"]


def frames():
    return sample_frames()[:6]


def tracked(path, **options):
    return eyeline.track_table(path, **options).sort_values(["frame", "x0_px"], ignore_index=True)


def assert_alike(table, plain, degrees=1.5, pixels=3, depth=0.03):
    assert list(table.status) == list(plain.status) == ["ok"] * len(plain)
    assert (table[BOX] - plain[BOX]).abs().mean().max() < pixels
    assert (table[ANGLES] - plain[ANGLES]).abs().mean().max() < degrees
    assert list(table.head_z_m) == pytest.approx(list(plain.head_z_m), rel=depth)


@pytest.fixture(scope="module")
def plain_video(tmp_path_factory):
    return tracked(write_video(tmp_path_factory.mktemp("plain") / "plain.mp4", frames()))


@pytest.fixture(scope="module")
def plain_photo(tmp_path_factory):
    Image.fromarray(at(0)).save(path := tmp_path_factory.mktemp("plain") / "plain.png")
    return tracked(path)


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("größe 視線 %d: a.mp4", "libx264", "yuv420p"),
        ("full-range.mp4", "libx264", "yuvj420p"),
        ("ten.mkv", "libx264", "yuv420p10le"),
        ("sixteen.mkv", "ffv1", "yuv444p16le"),
        ("grey.mkv", "ffv1", "gray"),
        ("grey16.mkv", "ffv1", "gray16le"),
        ("alpha.mov", "png", "rgba"),
        ("bare.h264", "libx264", "yuv420p"),
    ],
)
def test_pixel_formats_and_names(tmp_path, plain_video, name, codec, pix_fmt):
    table = tracked(write_video(tmp_path / name, frames(), codec=codec, pix_fmt=pix_fmt))
    assert_alike(table, plain_video, 2.5 if "gray" in pix_fmt else 1.5)
    assert list(table.time_s) == list(plain_video.time_s)


def test_odd_size(tmp_path, plain_video):
    assert_alike(tracked(write_video(tmp_path / "a.mkv", [f[:-1, :-1] for f in frames()], codec="ffv1")), plain_video)


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
@pytest.mark.parametrize("flipped", [False, True])
def test_rotation_tag(tmp_path, plain_video, quarters, flipped):
    stored = [np.rot90(frame[:, ::-1] if flipped else frame, -quarters) for frame in frames()]
    path = write_video(
        tmp_path / "a.mp4", stored, prepare=lambda s: s.set_display_rotation(90 * quarters, hflip=flipped)
    )
    assert_alike(tracked(path), plain_video)


def test_non_square_pixels(tmp_path, plain_video):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)

    squeezed = [cv2.resize(frame, (600, 448), interpolation=cv2.INTER_AREA) for frame in frames()]
    assert_alike(tracked(write_video(tmp_path / "a.mp4", squeezed, prepare=prepare)), plain_video)


@pytest.mark.parametrize("times_ms", [[0, 8, 17, 25, 33, 42], [500, 540, 700, 710, 1400, 1433]])
def test_times_are_the_containers_own(tmp_path, plain_video, times_ms):
    table = tracked(write_video(tmp_path / "a.mkv", frames(), times_ms))
    assert list(table.time_s.unique()) == [time_ms / 1000 for time_ms in times_ms]
    assert_alike(table, plain_video)


@pytest.mark.parametrize("suffix", [".mp4", ".png"])
def test_a_mirror_changes_only_signs(tmp_path, plain_video, plain_photo, suffix):
    path = tmp_path / f"mirror{suffix}"
    if suffix == ".png":
        Image.fromarray(at(0)[:, ::-1]).save(path)
    else:
        write_video(path, [frame[:, ::-1] for frame in frames()])
    table, plain = eyeline.track_table(path), plain_photo if suffix == ".png" else plain_video
    table[["head_yaw_deg", "head_roll_deg", "gaze_yaw_deg", "head_x_m", "gaze_x"]] *= -1
    table[["x0_px", "x1_px"]] = 800 - table[["x1_px", "x0_px"]].to_numpy()
    table = table.sort_values(["frame", "x0_px"], ignore_index=True)
    assert_alike(table, plain, *((1.5, 2, 0.01) if suffix == ".png" else (2.5, 5, 0.05)))
    assert (table[["head_x_m", "gaze_x"]] - plain[["head_x_m", "gaze_x"]]).abs().mean().max() < 0.02


def with_orientation(image, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    turn = {3: Image.ROTATE_180, 6: Image.ROTATE_90, 8: Image.ROTATE_270, 2: Image.FLIP_LEFT_RIGHT}[orientation]
    return image.transpose(turn), {"exif": exif.tobytes()}


PHOTOS = {
    "a.JPG": lambda image: (image, {}),
    "a.heic": lambda image: (image, {}),
    "turned.heic": lambda image: with_orientation(image, 6),
    "a.webp": lambda image: (image, {}),
    "cmyk.jpg": lambda image: (image.convert("CMYK"), {}),
    "alpha.png": lambda image: (image.convert("RGBA"), {}),
    "grey-alpha.png": lambda image: (image.convert("LA"), {}),
    "grey16.png": lambda image: (Image.fromarray(np.asarray(image.convert("L")) * np.uint16(257)), {}),
    "no-suffix": lambda image: (image, {"format": "PNG"}),
    **{f"exif{n}.jpg": lambda image, n=n: with_orientation(image, n) for n in (2, 3, 6, 8)},
}


@pytest.mark.parametrize("name", PHOTOS)
def test_photo_formats(tmp_path, plain_photo, name):
    image, options = PHOTOS[name](Image.fromarray(at(0)))
    image.save(tmp_path / name, quality=95, **options)
    assert_alike(tracked(tmp_path / name), plain_photo, 2.5 if "grey" in name else 1.5)


def test_an_animated_gif_is_a_video(tmp_path):
    first, *rest = map(Image.fromarray, sample_frames()[:30:10])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 50, 100])
    assert list(tracked(tmp_path / "a.gif").time_s) == [0, 0, 0.1, 0.1, 0.15, 0.15]


def test_the_camera_comes_from_a_file_the_fov_exif_or_the_default(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0xA405] = 50
    Image.fromarray(at(0)).save(photo := tmp_path / "a.jpg", exif=exif)
    storage = cv2.FileStorage(str(tmp_path / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 1600)
    storage.write("image_height", 896)
    storage.write("camera_matrix", np.array([[3000, 0, 799.5], [0, 3000, 447.5], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.zeros((5, 1)))
    storage.release()
    focals_px, depths = [], []
    for options in ({}, {"fov_deg": 53.13}, {"camera": tmp_path / "camera.yml"}):
        (observation,) = eyeline.track(photo, **options)
        focals_px.append(observation.camera.fx_px)
        depths.append(observation.faces[0].head.position_m[2] / observation.camera.fx_px)
    assert focals_px == pytest.approx([50 / 43.27 * np.hypot(800, 448), 800, 1500], rel=1e-3)
    assert depths == pytest.approx([depths[0]] * 3, rel=0.05)


CALIBRATION = "%YAML:1.0\n---\nimage_width: 800\nimage_height: 448\ncamera_matrix: [{}, 0, 400, 0, 700, 224, 0, 0, 1]\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("%YAML:1.0\n---\nimage_width: 800\n", "image_height"),
        (CALIBRATION.format("wide"), "not a number"),
        (CALIBRATION.format(0), "above zero"),
        (CALIBRATION.format(700).replace("448", "600"), "not the shape"),
    ],
)
def test_bad_calibration(cli, tmp_path, text, cause):
    (tmp_path / "c.yml").write_text(text)
    result = cli("track", eyeline.SAMPLE, "--camera", "c.yml")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def huge_png(side_px):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR" + struct.pack(">IIBBBBB", side_px, side_px, 8, 0, 0, 0, 0))
        + chunk(b"IDAT")
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "empty"),
        ("words.mp4", b"not a video\n" * 99, "not a video"),
        ("words.jpg", b"not a photo\n" * 99, "not a video or photo"),
        ("words.txt", b"FFmpeg would draw this\n" * 999, "video"),
        ("large.png", huge_png(13_300), "limit of 175 megapixels"),
        ("huge.png", huge_png(60_000), "limit of 175 megapixels"),
        ("huge.y4m", b"YUV4MPEG2 W12000 H8000 F25:1\nFRAME\n", "limit of 40 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_gets_one_line_and_leaves_nothing(cli, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    result = cli("track", name, "-o", "t.csv", "--overlay", "o.mp4")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and name in line and cause in line
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_sound_alone_and_missing_sources(cli):
    with wave.open("a.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    assert "holds no video" in cli("track", "a.wav").stderr
    assert "no such file" in cli("track", "nothing.mp4").stderr
    assert "camera 99: " in cli("track", "99").stderr


@pytest.mark.parametrize(
    ("name", "opening"),
    [("a.mp4", {"container_options": {"movflags": "faststart"}}), ("a.mkv", {}), ("a.avi", {})],
)
def test_a_truncated_video_gives_its_rows_and_says_so(cli, tmp_path, name, opening):
    path = write_video(tmp_path / name, sample_frames()[:50], **opening)
    assert cli("track", name, "-o", "whole.csv").exit_code == 0
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    result = cli("track", name, "-o", "t.csv")
    assert result.exit_code == 1 and f"{name}: truncated" in result.stderr
    assert 10 < pd.read_csv("t.csv").frame.nunique() < 50


def test_a_folder_goes_on_past_bad_files(cli, tmp_path):
    (tmp_path / "in" / "deeper").mkdir(parents=True)
    for name in ("2.jpg", "10.jpg", "deeper/cut.jpg"):
        Image.fromarray(at(0)).save(tmp_path / "in" / name)
    cut = tmp_path / "in/deeper/cut.jpg"
    cut.write_bytes(cut.read_bytes()[:5000])
    write_video(tmp_path / "in/5.mp4", frames())
    for name in ("1.jpg", "notes.txt", "._2.jpg"):
        (tmp_path / "in" / name).touch()
    result = cli("track", "in", "-o", "t.csv", "--overlay", "seen")
    assert result.exit_code == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == ["in/1.jpg", "in/deeper/cut.jpg"]
    table = pd.read_csv("t.csv")
    assert list(table.source.unique()) == ["in/2.jpg", "in/5.mp4", "in/10.jpg"]
    assert sorted(path.name for path in (tmp_path / "seen").iterdir()) == ["10.jpg", "2.jpg", "5.mp4"]
    assert np.array_equal(table[ANGLES].head(2), table[ANGLES].tail(2)), "photos are independent"
    with pytest.warns(eyeline.InputWarning):
        assert len(eyeline.track_table("in")) == len(table)
