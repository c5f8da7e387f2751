"""`correct`, `camera`, `enrol` and `Corrector`, on the sample's faces."""

import json
import subprocess
import sys
import threading
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
import pyvirtualcam
from PIL import Image

import eyeline
import eyeline.photo  # registers HEIC with Pillow
from eyeline.correction.apply import apply
from eyeline.correction.flow import Warp
from eyeline.geometry.landmarks import eye_centres
from eyeline.geometry.planar import Window
from eyeline.picture import Plane
from tests.clips import frame_times_s, person, write_video
from tests.conftest import COMMAND


def at_partner():
    """The left person of the sample, while she looks a little below the lens."""
    return person(0, 4.6)


def off_lens_deg(source):
    table = eyeline.track_table(source)
    return np.hypot(table.gaze_yaw_deg, table.gaze_pitch_deg).mean()


def eye_mask(image):
    (face,) = eyeline.Tracker().update(image).faces
    mask, eyes_px = np.zeros(image.shape[:2], bool), eye_centres(face.landmarks_px)
    reach = round(0.42 * np.ptp(eyes_px[:, 0]))
    for x, y in eyes_px.astype(int):
        mask[y - reach : y + reach, x - reach : x + reach] = True
    return mask


def decoded(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


def sound_packets(path):
    with av.open(path) as container:
        return [(packet.pts * packet.time_base, bytes(packet)) for packet in container.demux(audio=0) if packet.size]


@pytest.mark.parametrize("turn_rad", [0, 0.5])
def test_a_warp_moves_a_stored_plane_as_it_would_the_upright_image(turn_rad):
    upright = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 1024, (80, 120), np.uint16), (0, 0), 2)
    field = np.zeros((24, 32, 3), np.float32)
    field[4:-4, 4:-4] = 1, 0, 0
    warp, plain, stored = Warp(Window(60, 40, 64, turn_rad), field), upright.copy(), np.rot90(upright).copy()
    apply(
        [warp],
        [Plane(plain, np.eye(3), 0, 1023), Plane(stored, np.array([[0, 1, 0], [-1, 0, 120], [0, 0, 1.0]]), 0, 1023)],
    )
    assert np.abs(np.rot90(stored, -1).astype(int) - plain).max() <= 2
    assert plain[40, 60] == pytest.approx(
        cv2.getRectSubPix(np.float32(upright), (1, 1), (60 + 2 * np.cos(turn_rad), 40 + 2 * np.sin(turn_rad))).item(),
        abs=2,
    )
    assert np.array_equal(plain[:, :15], upright[:, :15])


def test_the_eyes_turn_to_the_lens_and_nothing_else_changes():
    before = at_partner()
    after = eyeline.Corrector().update(before)
    gazes = [eyeline.Tracker().update(image).faces[0].gaze for image in (before, after)]
    assert np.hypot(gazes[0].yaw_deg, gazes[0].pitch_deg) > 12 and np.hypot(gazes[1].yaw_deg, gazes[1].pitch_deg) < 7
    outside = ~eye_mask(before)
    assert np.array_equal(after[outside], before[outside]) and np.array_equal(before, at_partner())


def test_strength_scales_the_change():
    before = at_partner()
    changes = [np.abs(eyeline.Corrector(strength=s).update(before).astype(int) - before).sum() for s in (0, 0.5, 1)]
    assert 0 == changes[0] < changes[1] < changes[2]


@pytest.mark.parametrize("time_s", [1.4, 3.0], ids=["a look away", "a blink"])
def test_untouched(time_s):
    assert np.array_equal(eyeline.Corrector().update(person(0, time_s)), person(0, time_s))


@pytest.mark.parametrize(("faces", "expected"), [("main", [False, True]), ("all", [True, True]), ([1], [True, False])])
def test_whose_eyes(faces, expected):
    small = np.zeros_like(at_partner())
    small[:314, :280] = person(0, 4.6, 0.7)
    both = np.hstack([small, at_partner()])
    assert [half.any() for half in np.hsplit(eyeline.Corrector(faces=faces).update(both) != both, 2)] == expected


def with_sound(video, target):
    with av.open(video) as source, av.open(target, "w") as container:
        copy, sound = container.add_stream_from_template(source.streams.video[0]), container.add_stream("aac", 8000)
        container.metadata["title"] = "A talk"
        for packet in source.demux():
            if packet.size:
                packet.stream = copy
                container.mux(packet)
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(8000, dtype=np.float32))[None], "fltp", "mono")
        tone.sample_rate, tone.pts = 8000, 0
        container.mux(sound.encode(tone) + sound.encode(None))
    return target


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p10le"])
def test_a_video_keeps_its_times_tags_and_sound(cli, tmp_path, pix_fmt):
    def prepare(stream):
        stream.set_display_rotation(90)
        stream.cctx.sample_aspect_ratio = Fraction(9, 10)
        stream.cctx.color_primaries, stream.cctx.color_trc, stream.cctx.colorspace = 9, 18, 6

    stored = [np.rot90(at_partner(), -1)] * 6
    video = write_video(tmp_path / "v.mp4", stored, [0, 30, 100, 110, 400, 440], pix_fmt=pix_fmt, prepare=prepare)
    source = with_sound(video, tmp_path / "in.mp4")
    assert cli("correct", source, "-o", "out.mp4").exit_code == 0
    assert frame_times_s("out.mp4") == frame_times_s(source) and sound_packets("out.mp4") == sound_packets(source)
    before, after = decoded(source), decoded("out.mp4")
    assert before[0].rotation == 90 and before[0].color_trc == 18
    for tag in ("rotation", "color_primaries", "color_trc", "colorspace", "width", "height"):
        assert getattr(after[0], tag) == getattr(before[0], tag)
    with av.open("out.mp4") as container:
        stream = container.streams.video[0]
        assert (container.metadata["title"], stream.sample_aspect_ratio) == ("A talk", Fraction(9, 10))
    assert after[0].format.name == pix_fmt
    assert cv2.PSNR(*(frames[-1].to_ndarray(format="rgb24") for frames in (before, after))) > 34
    assert off_lens_deg("out.mp4") < off_lens_deg(source) - 5


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.heic", "a.webp", "a.tif"])
def test_a_photo_keeps_its_metadata(cli, name):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A maker"
    Image.fromarray(at_partner()).transpose(Image.ROTATE_90).save(
        name, exif=exif.tobytes(), **{} if "tif" in name else {"quality": 92}
    )
    assert cli("correct", name, "-o", f"out/{name}").exit_code == 0
    before, after = Image.open(name), Image.open(f"out/{name}")
    before.load()  # which turns a TIFF upright, as its copy is
    assert (after.format, after.size) == (before.format, before.size)
    assert after.getexif()[0x010F] == "A maker" and after.getexif().get(0x0112) == before.getexif().get(0x0112)
    assert cv2.PSNR(np.asarray(before), np.asarray(after)) > 32
    assert off_lens_deg(f"out/{name}") < off_lens_deg(name) - 5


def test_a_folder_keeps_its_names_and_goes_on_past_a_bad_file(cli, tmp_path):
    (folder := tmp_path / "in" / "deeper").mkdir(parents=True)
    Image.fromarray(person(0, 1.4)).save(folder / "away.jpg")
    (folder / "bad.jpg").write_text("no")
    for name, codec in {"a.avi": "mpeg4", "b.webm": "libvpx-vp9", "c.mpg": "mpeg1video"}.items():
        write_video(folder / name, [at_partner()] * 4, codec=codec)
    write_video(folder / "odd.mkv", [at_partner()[:-1, :-1]] * 4, codec="ffv1", pix_fmt="bgr0")
    result = cli("correct", "in", "-o", "out")
    assert result.exit_code == 1 and "bad.jpg" in result.stderr
    copies = tmp_path / "out/deeper"
    assert sorted(path.name for path in copies.iterdir()) == ["a.avi", "away.jpg", "b.webm", "c.mpg", "odd.mkv"]
    assert (copies / "away.jpg").read_bytes() == (folder / "away.jpg").read_bytes()
    for name in ("a.avi", "b.webm", "c.mpg", "odd.mkv"):
        assert frame_times_s(copies / name) == pytest.approx(frame_times_s(folder / name), abs=1e-3)
        assert cv2.PSNR(*(decoded(where / name)[0].to_ndarray(format="rgb24") for where in (folder, copies))) > 32
    assert "is also an input" in cli("correct", "in", "-o", "in").stderr


def test_compare_puts_the_original_on_the_left(cli):
    Image.fromarray(at_partner()).save("a.png")
    cli("correct", "a.png", "-o", "b.png", "--compare")
    left, right = np.hsplit(np.asarray(Image.open("b.png")), 2)
    assert np.array_equal(left, at_partner()) and np.array_equal(right, eyeline.Corrector().update(at_partner()))


def test_a_stopped_video_leaves_no_file(tmp_path):
    stop = threading.Event()
    stop.is_set = lambda: any(tmp_path.iterdir())
    eyeline.correct(eyeline.SAMPLE, tmp_path / "out.mp4", stop=stop)
    assert not any(tmp_path.iterdir())


@pytest.fixture
def call(tmp_path):
    return write_video(tmp_path / "call.mp4", [at_partner()] * 20 + [np.zeros_like(at_partner())] * 3)


def changes(frames, path):
    return [
        np.abs(a.astype(int) - b.to_ndarray(format="rgb24")).max() for a, b in zip(frames, decoded(path), strict=True)
    ]


def test_the_whole_loop_reaches_a_virtual_camera(cli, call, monkeypatch):
    class Recorder:
        def __init__(self, **settings):
            opened.append(settings)

        def send(self, frame):
            sent.append(frame.reshape(448, 400, 3).copy())

        def close(self):
            opened.clear()

    opened, sent = [], []
    monkeypatch.setattr(pyvirtualcam.camera, "BACKENDS", {"recorder": Recorder})
    assert cli("camera", call).exit_code == 0 and not opened
    assert [change > 50 for change in changes(sent, call)] == [True] * 20 + [False] * 3


def test_the_virtual_camera_can_be_named(cli, call, monkeypatch):
    def refuse(*_, device):
        asked.append(device)
        raise RuntimeError

    asked = []
    monkeypatch.setattr(pyvirtualcam, "Camera", refuse)
    assert (
        cli("camera", call, "--virtual-camera", "/dev/video4").exit_code
        == cli("camera", call, "--device", "CPU").exit_code
        == 1
    )
    assert asked == ["/dev/video4", None]


def test_pausing_fades_the_correction_out(call):
    paused, sent = threading.Event(), []
    eyeline.camera(call, sink=lambda rgb: (sent.append(rgb), paused.set()), paused=paused)
    moved = [np.abs(rgb.astype(int) - sent[19]).sum() for rgb in sent[:20]]
    assert moved[0] > moved[2] > moved[6] > 0 and changes(sent, call)[19] < 30


def test_a_failure_passes_the_frame_through(call, monkeypatch):
    monkeypatch.setattr("eyeline.pipelines.corrector.apply", lambda *_: 1 / 0)
    sent, problems = [], []
    eyeline.camera(call, sink=sent.append, on_problem=problems.append)
    assert max(changes(sent, call)) < 30 and len(problems) == 1


def test_a_missing_virtual_camera_says_what_to_install(cli, call, monkeypatch):
    monkeypatch.setattr(pyvirtualcam.camera, "BACKENDS", {})
    result = cli("camera", call)
    assert result.exit_code == 1 and ("v4l2loopback" if sys.platform == "linux" else "OBS") in result.stderr
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    assert "pip install" in cli("camera", call).stderr


def test_the_preview_alone(screen, call):
    result = subprocess.run([*COMMAND, "camera", call, "--preview-only"], env=screen, capture_output=True, stdin=-3)
    assert (result.returncode, result.stderr) == (0, b"")


def looks(path, *images):
    """Twelve seconds, at two frames a second."""
    return write_video(path, [image for image in images for _ in range(24 // len(images))], list(range(0, 12_000, 500)))


def test_enrolment_removes_the_offset_and_finds_the_partner(cli, tmp_path):
    recording = looks(tmp_path / "me.mp4", person(0, 3.6), at_partner())
    assert cli("enrol", recording, "-o", "me.json").exit_code == 0
    assert eyeline.Profile.load("me.json").partner_deg == pytest.approx((11, -15), abs=5)
    lens = eyeline.track_table(recording, profile="me.json").query("3 < time_s < 6")
    assert np.hypot(lens.gaze_yaw_deg, lens.gaze_pitch_deg).max() < 1


@pytest.mark.parametrize(
    ("times_s", "cause"), [((1.4, 3.6), "too far"), ((3.0, 3.6), "could not be read"), ((3.6, 1.4) * 6, "wandered")]
)
def test_a_bad_enrolment_writes_nothing(cli, tmp_path, times_s, cause):
    result = cli("enrol", looks(tmp_path / "me.mp4", *(person(0, time_s) for time_s in times_s)), "-o", "me.json")
    assert result.exit_code == 1 and cause in result.stderr and not (tmp_path / "me.json").exists()


VERSION_1 = {"format": "eyeline-profile", "format_version": 1, "gaze_offset_deg": [1.5, -2], "partner_deg": [0, -11]}


def test_a_version_1_profile_opens(tmp_path):
    (tmp_path / "me.json").write_text(json.dumps(VERSION_1), "utf-8-sig")
    assert eyeline.Profile.load(tmp_path / "me.json") == eyeline.Profile((1.5, -2), (0, -11))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 99}, "upgrade"), ({"format": "x"}, "not a profile"), ({"partner_deg": [1]}, "partner_deg")],
)
def test_a_bad_profile(cli, tmp_path, change, cause):
    (tmp_path / "me.json").write_text(json.dumps(VERSION_1 | change))
    assert cause in cli("correct", eyeline.SAMPLE, "-o", "out.mp4", "--profile", "me.json").stderr


@pytest.mark.parametrize(
    ("name", "copy"), [("a.pgm", "b.pgm"), ("a.png", "b.png"), ("a.png", "b.jpg"), ("a.tif", "b.webp")]
)
def test_deep_grey_keeps_its_tones(cli, name, copy):
    grey = cv2.cvtColor(at_partner(), cv2.COLOR_RGB2GRAY)
    Image.fromarray(grey * np.uint16(257)).save(name)
    assert cli("correct", name, "-o", copy, "--reading").exit_code == 0
    assert cv2.PSNR(cv2.imread(copy, cv2.IMREAD_GRAYSCALE), grey) > 32


def test_captions_and_losslessness_are_kept(cli):
    caption = b"Photoshop 3.0\0 a caption"
    Image.fromarray(at_partner()).save("a.jpg", extra=b"\xff\xed" + (len(caption) + 2).to_bytes(2) + caption)
    Image.fromarray(at_partner()).save("a.webp", lossless=True)
    assert cli("correct", ".", "-o", "out", "--reading").exit_code == 0
    assert ("APP13", caption) in Image.open("out/a.jpg").applist
    assert np.array_equal(np.asarray(Image.open("out/a.webp"))[300:], at_partner()[300:])
    assert cli("correct", ".", "-o", "out").exit_code == 0, "its own output is not taken for input"


def test_two_files_cannot_share_a_copy(cli, tmp_path):
    write_video(tmp_path / "a.y4m", [at_partner()] * 2, codec="wrapped_avframe")
    write_video(tmp_path / "a.y4m.mkv", [at_partner()] * 3)
    assert "is also another output" in cli("correct", ".", "-o", "out").stderr
    assert len(decoded("out/a.y4m.mkv")) == 3


def test_joined_recordings_are_refused(cli, tmp_path):
    (tmp_path / "joined.ts").write_bytes(write_video(tmp_path / "a.ts", [at_partner()] * 15).read_bytes() * 2)
    assert (
        "clock jumps back" in cli("correct", "joined.ts", "-o", "out.ts").stderr and not (tmp_path / "out.ts").exists()
    )


@pytest.mark.parametrize("name", ["talking-a.mpg", "face-then-none.mov"])
def test_real_files_keep_their_times_and_sound(data, tmp_path, name):
    eyeline.correct(source := data / "video" / name, tmp_path / name)
    assert frame_times_s(tmp_path / name) == pytest.approx(frame_times_s(source), abs=1e-4)
    if name.endswith("mpg"):
        assert [data for _, data in sound_packets(tmp_path / name)] == [data for _, data in sound_packets(source)]
