"""Every device gives the default's results. Those that this computer lacks are skipped, but for their error."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import eyeline
from eyeline import accelerators
from eyeline.accelerators import nvidia
from eyeline.errors import EyelineError, InputError
from eyeline.inference import MODELS
from tests.clips import at
from tests.test_package import TRACE, works

onnx = pytest.importorskip("onnx")

from benchmarks.devices import NETWORKS, face, outputs_apart, prepared, tables_apart  # noqa: E402
from eyeline.accelerators.tflite import to_onnx  # noqa: E402

ON_THE_CPU = ["openvino-cpu", "onnxruntime-cpu"]
# An NPU computes in f16, so it is not held to these bounds.
IN_F32 = [name for name in accelerators.DEVICES if name != "openvino-npu"]


@pytest.fixture(params=IN_F32)
def device(request):
    if request.param not in accelerators.present():
        pytest.skip(f"needs {request.param}")
    return request.param


@pytest.fixture
def runtimes():
    if not set(ON_THE_CPU) <= set(accelerators.present()):
        pytest.skip("needs OpenVINO and ONNX Runtime")


def saved(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> g {graph}'), path)
    return path


@pytest.mark.parametrize("path", NETWORKS, ids=lambda path: path.stem)
def test_each_network_agrees(device, path):
    for rgb in face(), np.random.default_rng(0).integers(0, 256, (192, 192, 3), np.uint8):
        ours, theirs = prepared(path, "cpu", rgb)(), prepared(path, device, rgb)()
        assert [(a.shape, a.dtype) for a in theirs] == [(a.shape, a.dtype) for a in ours]
        assert outputs_apart(ours, theirs) < 1e-4


def test_a_whole_table_agrees(device, sample_table):
    apart = tables_apart(sample_table, eyeline.track_table(eyeline.SAMPLE, device=device))
    assert apart["rows without a match"] == 0
    # Each mesh places the next crop, so rounding grows: on the default alone, a change in the last bits gives 2°.
    assert all(gap < (0.2 if "median" in name else 4) for name, gap in apart.items()), apart


def test_a_photo_agrees_more_closely(device, tmp_path):
    Image.fromarray(at(4.6)).save(photo := tmp_path / "a.png")
    apart = tables_apart(eyeline.track_table(photo), eyeline.track_table(photo, device=device))
    assert all(gap < 0.3 for gap in apart.values()), apart


def test_commands_send_their_networks_to_the_device(runtimes, cli, monkeypatch):
    opened, open_network = set(), accelerators.open_network

    def noted(device, path, *rest):
        opened.add((device, path.stem))
        return open_network(device, path, *rest)

    monkeypatch.setattr(accelerators, "open_network", noted)
    Image.fromarray(at(4.6)).save("a.jpg")
    for command, output, last in ("track", "t.csv", "gaze"), ("correct", "b.jpg", "flow"):
        opened.clear()
        assert cli(command, "a.jpg", "-o", output, "--device", "onnxruntime-cpu").exit_code == 0
        assert opened >= {("onnxruntime-cpu", name) for name in ("face_detection_short_range", "face_landmark", last)}


def test_threads_share_a_compiled_network_but_not_its_results(device):
    def work(seed):
        network = accelerators.open_network(device, MODELS / "face_landmark.tflite", {}, None)
        return [network({"": crop})[0] for crop in np.random.default_rng(seed).random((8, 1, 192, 192, 3), np.float32)]

    alone = [np.array(work(seed)) for seed in range(4)]
    assert not np.array_equal(alone[0][0], alone[0][1]), "a later run leaves an earlier result alone"
    compilations = accelerators._compiled.cache_info().misses
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(work, range(4))), alone, atol=1e-3)
    assert accelerators._compiled.cache_info().misses == compilations


def test_a_users_network_may_have_a_free_batch_lack_an_extra_and_be_replaced(device, tmp_path):
    def run(operator):
        graph = f"(float[N, 2] x) => (float[N, 2] a, float[N, 2] b) {{a = Relu(x) b = {operator}(x)}}"
        network = accelerators.open_network(device, saved(tmp_path / "é", graph), {"x": (1, 2)}, ["b", "extra", "a"])
        return np.ravel(network({"x": np.array([-1.0, 2.0])})).tolist()

    assert run("Neg") == [1, -2, 0, 2]
    assert run("Abs") == [1, 2, 0, 2]


def test_a_bad_network_is_named_in_one_line(device, tmp_path, capfd):
    (tmp_path / "empty.onnx").touch()
    (tmp_path / "cut.onnx").write_bytes((MODELS / "gaze.onnx").read_bytes()[:5000])
    saved(tmp_path / "input.onnx", "(float[2] other) => (float[2] y) {y = Relu(other)}")
    saved(tmp_path / "output.onnx", "(float[2] x) => (float[2] other) {other = Relu(x)}")
    saved(tmp_path / "operator.onnx", "(float[2] x) => (float[2] y) {y = Unheard(x)}")
    for path in [*tmp_path.iterdir(), tmp_path / "absent.onnx", tmp_path]:
        with pytest.raises(InputError) as caught:
            accelerators.open_network(device, path, {"x": (2,)}, ["y"])
        assert caught.value.source == str(path) and caught.value.cause and "\n" not in caught.value.cause
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["openvino-gpu", "openvino-npu", "cuda", "tensorrt", "abacus"])
def test_an_absent_device_is_refused_in_one_line_before_any_work(name, cli, tmp_path):
    if name in accelerators.present():
        pytest.skip(f"this computer has {name}")
    result = cli("track", eyeline.SAMPLE, "-o", "t.csv", "--device", name)
    (line,) = result.stderr.splitlines()
    assert result.exit_code != 0 and name in line and ", ".join(accelerators.present()) in line
    assert not any(tmp_path.iterdir())
    with pytest.raises(EyelineError, match=name):
        eyeline.track_table(eyeline.SAMPLE, device=name)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_runtime_is_caught_falling_back_to_the_cpu(runtimes, monkeypatch):
    """Its GPU build lists CUDA on any computer, and without a GPU makes a session on the CPU."""
    if "cuda" in accelerators.present():
        pytest.skip("this computer has cuda")
    monkeypatch.setattr(nvidia._runtime(), "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(EyelineError, match="cannot start CUDA"):
        accelerators.DEVICES["cuda"].probe()


def test_operators_that_are_left_to_the_cpu_get_a_warning(runtimes, monkeypatch, tmp_path):
    if "AzureExecutionProvider" not in nvidia._runtime().get_available_providers():
        pytest.skip("needs a provider that starts, but has none of the standard operators")
    monkeypatch.setitem(accelerators.DEVICES, "idle", nvidia.OnnxRuntime("Azure"))
    path = saved(tmp_path / "a.onnx", "(float[2] x) => (float[2] y) {y = Neg(x)}")
    with pytest.warns(UserWarning, match="a.onnx.*operators to the CPU"):
        assert accelerators.open_network("idle", path, {"x": (2,)}, ["y"])({"x": np.ones(2)})[0].tolist() == [-1, -1]


def test_a_missing_extra_gives_the_command_that_installs_it():
    script = "import sys; sys.modules.update(openvino=None, onnxruntime=None); from eyeline.cli import main; main()"
    for name, extra in ("openvino-npu", "openvino"), ("tensorrt", "cuda"):
        command = [sys.executable, "-c", script, "track", eyeline.SAMPLE, "--device", name]
        error = subprocess.run(command, capture_output=True, text=True).stderr
        assert f'pip install ".[{extra}]"' in error and error.endswith("This computer has cpu\n")


@pytest.mark.parametrize("path", sorted(MODELS.glob("face_*.tflite")), ids=lambda path: path.stem)
def test_a_translation_is_valid_onnx(path):
    onnx.checker.check_model(to_onnx(path.read_bytes()), full_check=True)


@pytest.mark.skipif(not works(*TRACE, os.devnull, "true"), reason="needs strace")
def test_neither_runtime_opens_a_network_socket_writes_home_or_prints(runtimes, tmp_path):
    (tmp_path / "home").mkdir()
    Image.fromarray(at(4.6)).save(tmp_path / "a.jpg")
    script = f"""
import socket, sys, eyeline
eyeline.track_table("a.jpg")
assert "eyeline.accelerators" not in sys.modules
for device in {ON_THE_CPU}:
    assert len(eyeline.track_table("a.jpg", device=device)) == 2
socket.socket(type=socket.SOCK_DGRAM)
"""
    offline = ["unshare", "-n"] if works("unshare", "-n", "true") else []
    # OpenVINO holds its telemetry back when it sees CI, so it is not told.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
    command = [*offline, *TRACE, "calls", "--seccomp-bpf", sys.executable, "-c", script]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    calls = [line for line in (tmp_path / "calls").read_text().splitlines() if "socket(AF_INET" in line]
    assert len(calls) == 1, "only the script's own, which shows that the trace can see one"
    assert not any((tmp_path / "home").iterdir())


def test_doctor_lists_the_devices(runtimes):
    from eyeline.pipelines.doctor import _devices

    assert {"cpu", *ON_THE_CPU} <= set(_devices().detail.split(", "))
