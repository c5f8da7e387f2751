import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
from eyeline.media.frame import Frame
from eyeline.media.source import Device
from eyeline.outlets import lsl_scope
from eyeline.outlets.lsl import CHANNELS
from eyeline.outlets.opentrack import opentrack_outlet, packet
from eyeline.pipelines.clock import Clock
from tests.clips import at, person, sample_frames, write_video
from tests.conftest import COMMAND
from tests.test_live import stream as served

MACHINE_ONLY = "[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\n[lab]\nKnownPeers = {127.0.0.1}\n"
RECEIVER = """
import json, sys, pylsl
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", sys.argv[1], timeout=60)[0])
info, samples = inlet.info(10), []
while not samples or samples[-1][1:3] != [49, 1]:
    sample, stamp_s = inlet.pull_sample(10)
    samples.append([*sample, stamp_s])
print(json.dumps({"type": info.type(), "labels": info.get_channel_labels(), "samples": samples}))
"""
SOCKETS = """
import json, socket, psutil
from eyeline.outlets.lsl import lsl_outlet
with lsl_outlet("sockets"):
    found = []
    for each in psutil.Process().net_connections():
        with socket.fromfd(each.fd, each.family, each.type) as copy:
            device = copy.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
        found.append((each.laddr.ip, device.rstrip(bytes(1)).decode()))
print(json.dumps(found))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a stream be tied to loopback")


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(5)
        yield udp


@pytest.fixture
def unconfigured(tmp_path):
    """How to start a process that finds no LSL configuration of the user's."""
    pytest.importorskip("pylsl")
    if os.access("/etc/lsl_api/lsl_api.cfg", os.R_OK):
        pytest.skip("this computer has an LSL configuration")
    environment = {name: value for name, value in os.environ.items() if name != "LSLAPICFG"}
    return {"env": environment | {"HOME": str(tmp_path)}, "cwd": tmp_path, "stdout": subprocess.PIPE}


def test_opentrack_receives_each_frame_of_one_head(cli, receiver):
    result = cli("track", eyeline.SAMPLE, "--opentrack", receiver.getsockname()[1], "--duration", 0.4, "-o", "t.csv")
    assert result.exit_code == 0
    table = pd.read_csv("t.csv")
    nearest = table[table.face_id == table.face_id[table.head_z_m[:2].idxmin()]]
    poses = np.array([struct.unpack("<6d", receiver.recv(100)) for _ in range(10)])
    assert poses[:, :3] == pytest.approx(
        nearest[["head_x_m", "head_y_m", "head_z_m"]].to_numpy() * [100, -100, 100], abs=0.01
    )


def test_opentrack_signs():
    turned = eyeline.Head(20, 10, 5, (0, 0, 0.6))
    assert struct.unpack("<6d", packet(turned)) == pytest.approx([0, 0, 60, -20, 10, 5])
    # A head at image right that faces straight ahead is turned away from the lens, but not for a game.
    leaning = eyeline.Head(45, 0, 0, (0.5, 0, 0.5))
    assert struct.unpack("<6d", packet(leaning)) == pytest.approx([50, 0, 50, 0, 0, 0], abs=1e-9)


def test_opentrack_stays_with_its_head_when_another_comes_nearer(receiver):
    seen = next(iter(eyeline.track(eyeline.SAMPLE)))

    def at_distances(*z_m):
        heads = [eyeline.Head(0, 0, 0, (0, 0, z)) for z in z_m]
        return replace(seen, faces=tuple(replace(face, head=h) for face, h in zip(seen.faces, heads, strict=False)))

    with opentrack_outlet(f"127.0.0.1:{receiver.getsockname()[1]}") as send:
        for z_m in [(2, 1), (0.5, 1.5), (), (0.75,)]:
            send(at_distances(*z_m), 0)
    assert [struct.unpack("<6d", receiver.recv(100))[2] for _ in range(3)] == [100, 150, 75]


@pytest.mark.parametrize("address", ["127.0.0.1:port", "127.0.0.1:99999", "0", "clips/a.mp4"])
def test_a_bad_address_is_named(cli, tmp_path, address):
    result = cli("track", eyeline.SAMPLE, "--opentrack", address, "-o", "t.csv")
    assert result.exit_code == 1
    assert f"{address}: give opentrack's address" in result.output
    assert not list(tmp_path.iterdir())


@on_linux
def test_an_lsl_inlet_receives_the_table_at_the_recordings_pace(tmp_path, unconfigured):
    name, settings = f"test-{os.getpid()}", tmp_path / "receiver.cfg"
    settings.write_text(MACHINE_ONLY)
    listening = unconfigured | {"env": os.environ | {"LSLAPICFG": str(settings)}}
    with subprocess.Popen([sys.executable, "-c", RECEIVER, name], **listening) as inlet:
        try:
            words = ["track", eyeline.SAMPLE, "-q", "--lsl", name, "--duration", "2", "-o", "t.csv"]
            subprocess.run([*COMMAND, *words], check=True, **unconfigured)
            stream = json.loads(inlet.communicate(timeout=20)[0])
        finally:
            inlet.kill()
    assert (stream["type"], stream["labels"]) == ("Gaze", list(CHANNELS))
    got = pd.DataFrame(stream["samples"], columns=[*CHANNELS, "stamp_s"])
    table = pd.read_csv(tmp_path / "t.csv").tail(len(got))
    table["status"] = table.status.map({"ok": 0, "blink": 1})
    assert len(got) >= 10
    np.testing.assert_allclose(got[list(CHANNELS)], table[list(CHANNELS)].astype(float))
    assert (got.stamp_s - got.time_s).quantile([0.25, 0.75]).diff().max() < 0.005


@on_linux
@pytest.mark.parametrize("own", [None, MACHINE_ONLY.replace("[lab]", "ListenAddress = 127.0.0.1\n[lab]")])
def test_every_lsl_socket_hears_only_this_machine(tmp_path, unconfigured, own):
    if own:
        (tmp_path / "lsl_api.cfg").write_text(own)
    sockets = json.loads(subprocess.run([sys.executable, "-c", SOCKETS], check=True, **unconfigured).stdout)
    assert len(sockets) >= 3
    assert [(ip, device) for ip, device in sockets if ip != "127.0.0.1" and device != "lo"] == []


def test_a_configuration_can_open_the_stream():
    assert lsl_scope._asks_for_machine_only(MACHINE_ONLY)
    for other in (MACHINE_ONLY.replace("machine", "site"), MACHINE_ONLY.replace("127.0.0.1", "recorder"), ""):
        assert not lsl_scope._asks_for_machine_only(other)


def test_lsl_is_refused_where_it_cannot_be_kept_in(monkeypatch):
    monkeypatch.setattr(lsl_scope, "_own_configuration", lambda: None)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(eyeline.EyelineError, match=r"lsl_api\.cfg"):
        lsl_scope.scoped_outlet(None, object)


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    result = cli("track", eyeline.SAMPLE, "--lsl")
    assert result.exit_code == 1
    assert "[lsl]" in result.output


def test_an_overlay_inside_the_folder_is_not_tracked(cli, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(person(0)).save(tmp_path / "in" / "a.png")
    for _ in range(2):
        assert cli("track", "in", "--overlay", "in/drawn", "-o", "t.csv").exit_code == 0
    assert len(pd.read_csv("t.csv")) == 1
    assert [path.name for path in (tmp_path / "in" / "drawn").iterdir()] == ["a.png"]


@pytest.mark.parametrize("tag", ["2024-05-06T07:08:09Z", None])
def test_the_sidecar_says_when_a_video_was_recorded(cli, tmp_path, tag):
    tags = {"creation_time": tag} if tag else {}
    write_video(tmp_path / "v.mp4", [at(0)] * 2, prepare=lambda stream: stream.container.metadata.update(tags))
    assert cli("track", "v.mp4", "-o", "t.csv").exit_code == 0
    started_at = json.loads((tmp_path / "t.csv.json").read_text())["started_at"]
    assert started_at == (tag and "2024-05-06T07:08:09.000+00:00")


def test_the_sidecar_says_when_a_stream_started(tmp_path):
    before = datetime.now(UTC)
    with served(sample_frames()[:25]) as url:
        eyeline.track(url, reconnect_s=0, on_problem=lambda _: None).save(tmp_path / "t.csv")
    started_at = datetime.fromisoformat(json.loads((tmp_path / "t.csv.json").read_text())["started_at"])
    assert before < started_at < datetime.now(UTC) - timedelta(seconds=pd.read_csv(tmp_path / "t.csv").time_s.max())


def test_a_live_source_starts_by_its_least_delayed_frame(monkeypatch):
    clock, ages_s = Clock(Device("camera 0", object), threading.Event(), paces=False), []
    for ticks, now_s in [(0, 100.5), (10, 110.1), (20, 120.3)]:
        monkeypatch.setattr(time, "monotonic", lambda now_s=now_s: now_s)
        ages_s.append(clock.tick(Frame("camera 0", ticks, None, ticks, Fraction(1))))
    assert ages_s == pytest.approx([0, 0, 0.2])
    assert (datetime.now(UTC) - clock.started_at).total_seconds() == pytest.approx(10, abs=4)
