"""The live path, against a stream that the test serves on loopback."""

import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import av
import pytest

import eyeline
from tests.clips import RATE, person, sample_frames, twins, write_video


@contextmanager
def stream(*connections):
    """Serve each list of images, at the speed of play, to one connection after another."""

    def serve():
        with listener, suppress(OSError, av.FFmpegError):
            for images in connections:
                with listener.accept()[0] as peer, peer.makefile("wb", 0) as file, av.open(file, "w", "mpegts") as out:
                    video = out.add_stream("libx264", RATE, {"preset": "ultrafast", "tune": "zerolatency", "g": "5"})
                    video.cctx.height, video.cctx.width = images[0].shape[:2]
                    for image in images:
                        out.mux(video.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
                        time.sleep(1 / RATE)

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(20)
    server = threading.Thread(target=serve)
    server.start()
    yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    server.join()


def test_a_slow_reader_gets_the_newest_frames():
    with stream(sample_frames()[:75]) as url:
        seen = []
        for observation in eyeline.track(url, reconnect_s=0, on_problem=lambda _: None):
            seen.append(observation)
            time.sleep(0.3)
    assert len(seen) < 20 and seen[-1].frame >= 70
    assert [o.time_s for o in seen] == pytest.approx([o.frame / RATE for o in seen], abs=1e-3)
    assert len(seen[-1].faces) == 2


def test_a_lost_stream_reconnects_and_its_clock_goes_on():
    problems = []
    with stream(sample_frames()[:30], sample_frames()[30:60]) as url:
        seen = list(eyeline.track(url, reconnect_s=2, on_problem=problems.append))
    assert seen[-1].frame >= 55
    assert all(a.time_s < b.time_s for a, b in pairwise(seen))
    assert {face.id for o in seen for face in o.faces} == {0, 1}
    assert [problem.cause for problem in problems] == ["ended, and did not come back in 2 s"]


def test_a_stream_and_a_file_are_watched_together(tmp_path):
    recording = write_video(tmp_path / "a.mp4", [person(0)] * 20)
    with stream([twins(3.6, 3.6)] * 85) as url:
        views = eyeline.watch({"door": url, "file": recording}, duration_s=2).each(lambda _: None)
    assert [(v.camera, v.views) for v in views] == [("door", 2), ("file", 1)]


def test_a_recording_behind_a_url_drops_nothing_and_ends(tmp_path):
    write_video(tmp_path / "a.mkv", sample_frames()[:20])
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            table = eyeline.track_table(f"http://me:secret@127.0.0.1:{server.server_port}/a.mkv?key=secret")
        finally:
            server.shutdown()
    assert list(table.frame.unique()) == list(range(20))
    assert "secret" not in table.source[0]


def test_an_absent_stream_fails_at_once_without_its_password(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = cli("track", f"rtsp://me:secret@127.0.0.1:{unused.getsockname()[1]}/live")
    assert result.exit_code == 1 and "refused" in result.stderr and "secret" not in result.output


def test_python_exits_while_a_watched_stream_is_away():
    with stream([person(0)] * 30) as url:
        script = f"import eyeline, time; events = iter(eyeline.watch({url!r})); print(next(events).kind); time.sleep(2)"
        result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr, result.returncode) == ("start\n", "", 0)
