import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import eyeline
from eyeline.formats.openface import GAZE, HEAD, POSITION, THEIR_HEAD, THEIR_POSITION
from eyeline.geometry.angles import camera_from_view, direction, rotation

POINT = ["screen_x_px", "screen_y_px"]
NAN = np.nan
SCREEN = ("--screen", "1000x500")
BIDS = ("--to", "bids", "--task", "free viewing", "--screen-size", "0.5x0.3", "--distance", "0.6")

# Each holds the same three samples, 4 ms apart, of which the second is lost. A bar stands for a tab.
STUDIO_2 = """Data properties:

Subject: |Ann
Recording: |Rec 1
Screen resolution: |1000 x 500

Timestamp|Number|PupilLeft|ValidityLeft|ValidityRight|GazePointX|GazePointY|Event|
1000|1|3.5|0|0|100|200||
1002|||||||KeyPress
1004|2|-1|4|4|-1000|-500||
1008|3|3.25|0|4|-5|400||
"""
STUDIO_3 = """ParticipantName|RecordingName|RecordingTimestamp|StudioEvent|\
GazePointX (ADCSpx)|GazePointY (ADCSpx)|PupilLeft
Ann|Rec 1|990|ImageStart|||
Ann|Rec 1|1000||100|200|3.5
Ann|Rec 1|1004||||
Ann|Rec 1|1008||-5|400|3.25
"""
PRO_LAB = """Recording timestamp|Sensor|Participant name|Recording name|Gaze point X (MCSnorm)|\
Gaze point X|Gaze point Y|Pupil diameter left|Validity left|Validity right
1000000|Eye Tracker|Ann|Rec 1|0.1|100|200|3.500|Valid|Valid
1000100|Mouse|Ann|Rec 1||||||
1004000|Eye Tracker|Ann|Rec 1||50|300||Invalid|Invalid
1008000|Eye Tracker|Ann|Rec 1|0.2|-5|400|3.250|Valid|Invalid
"""
LABELLED = PRO_LAB.replace("stamp|", "stamp [\N{GREEK SMALL LETTER MU}s]|").replace(
    "X|Gaze point Y", "X [DACS px]|Gaze point Y [DACS px]"
)
IN_MS = PRO_LAB.replace("000|Eye", "|Eye")
GAZEPOINT = """MEDIA_NAME|TIME(2020/01/01 10:00:00.000)|TIMETICK(f=1000)|BPOGX|BPOGY|BPOGV|BKID|LPMM|LPMMV|
a|1.000|5000|0.1|0.4|1|0|3.5|1|
a|1.004|5004|0.1|0.4|0|1|3.5|0|
b|0.000|5008|-0.005|0.8|1|0|3.25|1|
"""
ASC = """** CONVERTED FROM a.edf
MSG|900 GAZE_COORDS 0.00 0.00 999.00 499.00
12 34 56 78
MSG|901 TRIALID 7
MSG|902 -3 !V IMGLOAD CENTER images\\my face.png 500 250 200 100
START|1000 |LEFT|RIGHT|SAMPLES|EVENTS
PUPIL|DIAMETER
SAMPLES|GAZE|LEFT|RIGHT|RATE| 250.00|TRACKING|CR|FILTER|2
1000|  90.0| 190.0| 700.0| 110.0| 210.0| 710.0|.....
EFIX L   900|1000|104|  90.0| 190.0| 700
EFIX R   900|1000|104| 110.0| 210.0| 700
1004|   .|   .|   0.0|   .|   .|   0.0|.C.C.
EBLINK L 1004|1004|4
1008|   .|   .|   0.0|  -5.0| 400.0| 710.0|.C...
END|1009 |SAMPLES|EVENTS|RES|  37.17|  37.75
"""


def saved(text, name="in.txt", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.replace("|", "\t").encode(encoding))
    return name


@pytest.fixture
def converted(cli):
    def converted(source, *options):
        result = cli("convert", source, "-o", "out.csv", *options)
        assert result.exit_code == 0, result.output
        return pd.read_csv("out.csv", dtype={"source": str})

    return converted


@pytest.mark.parametrize("is_german", [False, True])
@pytest.mark.parametrize("text", [STUDIO_2, STUDIO_3, PRO_LAB, LABELLED, IN_MS, GAZEPOINT], ids=range(6))
def test_each_vendor_s_table_gives_the_same_samples(converted, text, is_german):
    name = saved(text.replace(".", ",").replace("\n", "\r\n"), encoding="utf-16") if is_german else saved(text)
    table = converted(name, *SCREEN)
    expected = [[1, 100, 200, 3.5], [1.004, NAN, NAN, NAN], [1.008, -5, 400, 3.25]]
    assert_allclose(table[["time_s", *POINT, "left_pupil_mm"]], expected)
    assert table.status.tolist() == ["ok", "blink" if text is GAZEPOINT else "lost", "ok"]
    assert set(table.source) == {"in" if text is GAZEPOINT else "Ann/Rec 1"}


def test_a_clock_that_restarts_begins_another_source(converted):
    rounded = GAZEPOINT.replace("5000", "5E+03").replace("5004", "6E+03")
    assert converted(saved(rounded), *SCREEN).source.tolist() == ["in", "in", "in/2"]


def test_eyelink_with_both_eyes(converted):
    table = converted(saved(ASC))
    assert_allclose(table[["time_s", *POINT]], [[1, 100, 200], [1.004, NAN, NAN], [1.008, -5, 400]])
    assert_allclose(table.left_pupil_diameter, [700, NAN, NAN])
    assert table.status.tolist() == ["ok", "blink", "ok"]
    assert table.loc[0, "trial":].tolist() == [7, "my face.png", 400, 200, 200, 100]


def test_eyelink_with_one_eye_at_2000_hz_and_a_centred_origin(converted):
    lines = ["MSG 1 GAZE_COORDS -500 250 499 -249", "START 8 RIGHT SAMPLES", "SAMPLES GAZE RIGHT RATE 2000.00 INPUT"]
    table = converted(saved("\n".join([*lines, "8 0.0 0.0 9.0 127.0 ...", "8 10.0 50.0 9.0 127.0 ...", ""])))
    assert_allclose(table[["time_s", *POINT, "right_pupil_area"]], [[0.008, 500, 250, 9], [0.0085, 510, 200, 9]])


@pytest.mark.parametrize(
    "text",
    [
        "FixationIndex|Timestamp|FixationDuration|MappedFixationPointX|MappedFixationPointY|\n1|900|104|90|190|\n",
        "RecordingTimestamp|FixationIndex|GazeEventType|GazeEventDuration|FixationPointX (MCSpx)|"
        "FixationPointY (MCSpx)|MediaPosX (ADCSpx)|MediaPosY (ADCSpx)\n"
        "880||Saccade|20|||10|20\n900|1|Fixation|104|80|170|10|20\n",
        "Recording timestamp|Eye movement type|Gaze event duration|Eye movement type index|Fixation point X|"
        "Fixation point Y\n900000|Fixation|104|1|90|190\n904000|Fixation|104|1|90|190\n1004000|Saccade|20|1||\n",
        "TIME|FPOGX|FPOGY|FPOGS|FPOGD|FPOGID|FPOGV\n1.004|0.09|0.38|0.9|0.104|1|1\n1.3|0.5|0.5|1.1|0.2|2|1\n",
        "\n".join(line for line in ASC.split("\n") if not line.startswith("100")),
    ],
    ids=["studio 2", "studio 3", "pro lab", "gazepoint", "eyelink"],
)
def test_fixations_become_events(converted, text):
    table = converted(saved(text), *SCREEN).query("start_s < 1")
    assert table.kind.tolist() == ["fixation"]
    assert_allclose(table[["start_s", "end_s", "duration_s", *POINT]], [[0.9, 1.004, 0.104, 90, 190]])


@pytest.fixture
def track(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"source": "a", "frame": range(50), "time_s": np.arange(50) / 25, "face_id": 0})
    table[POSITION], table[HEAD] = rng.uniform((-0.4, -0.3, 0.4), (0.4, 0.3, 1), (50, 3)), rng.uniform(-40, 40, (50, 3))
    table[["gaze_yaw_deg", "gaze_pitch_deg"]] = angles = rng.uniform(-30, 30, (50, 2))
    table[GAZE] = [camera_from_view(at) @ direction(*a) for at, a in zip(table[POSITION].values, angles, strict=True)]
    table.loc[3, "face_id":], table.loc[4, "gaze_yaw_deg":] = NAN, NAN
    table.to_csv("track.csv", index=False)
    return table


def test_openface_s_head_is_ours_in_the_camera_s_frame(converted, track):
    theirs = converted("track.csv", "--to", "openface")
    assert theirs.loc[2:4, ["frame", "success"]].to_numpy().tolist() == [[3, 1], [4, 0], [5, 1]]
    for index, ours in track.drop(3).iterrows():
        x, y, z = (Rotation.from_euler(a, r) for a, r in zip("xyz", theirs.loc[index, THEIR_HEAD], strict=True))
        assert_allclose((x * y * z).as_matrix(), camera_from_view(ours[POSITION]) @ rotation(*ours[HEAD]), atol=1e-4)


def test_openface_round_trip(converted, track):
    converted("track.csv", "--to", "openface")
    back = converted(Path("out.csv").rename("theirs.csv"))
    assert_allclose(back[track.columns[1:]], track.iloc[:, 1:], atol=0.003)
    assert back.status[2:5].tolist() == ["ok", "no_face", "head_only"]


def test_a_face_off_to_one_side_that_looks_at_the_lens(converted):
    # It is 45° to image right, so OpenFace has it turned 45° to image left. Its eyes are above its position.
    row = {"frame": 1, "timestamp": 0, "success": 1, "pose_Rx": 0, "pose_Ry": np.pi / 4, "pose_Rz": 0}
    row |= dict(zip(THEIR_POSITION, (500, 30, 500), strict=True))
    row |= {f"gaze_{eye}_{axis}": n for eye in "01" for axis, n in zip("xyz", (-0.7071, 0, -0.7071), strict=True)}
    corners = (8, 14, 36, 42)
    row |= {f"eye_lmk_{axis}_{i}": n for axis, n in zip("xyXYZ", (9, 9, 500, 0, 500), strict=True) for i in corners}
    table = converted(saved(", ".join(row) + "\n" + ", ".join(map(str, row.values())) + "\n"))
    assert_allclose(table[[*HEAD, "gaze_yaw_deg", "gaze_pitch_deg", *POSITION]], [[0] * 5 + [0.5, 0, 0.5]], atol=1e-3)


def test_bids(cli):
    assert cli("convert", saved(ASC.replace("1008|", "1016|")), "-o", "set", *BIDS).exit_code == 0
    stem = "set/sub-in/beh/sub-in_task-freeviewing_run-1"
    about = [json.loads(Path(f"{stem}_recording-eye{n}_physio.json").read_text()) for n in (1, 2, 3)]
    assert [each["RecordedEye"] for each in about] == ["left", "right", "cyclopean"]
    assert about[1]["SamplingFrequency"] == 250
    right = pd.read_csv(f"{stem}_recording-eye2_physio.tsv.gz", sep="\t", names=about[1]["Columns"], na_filter=False)
    assert_allclose(right.timestamp, [1, 1.004, 1.008, 1.012, 1.016])
    assert right.x_coordinate.tolist() == ["110", "n/a", "n/a", "n/a", "-5"]
    screen = json.loads(Path(f"{stem}_events.json").read_text())["StimulusPresentation"]
    assert (screen["ScreenResolution"], screen["ScreenSize"], screen["ScreenDistance"]) == (
        [1000, 500],
        [0.5, 0.3],
        0.6,
    )
    assert Path(f"{stem}_events.tsv").read_text() == "onset\tduration\ttrial_type\n0.0\t0.02\tmy face.png\n"
    assert "exists and differs" in cli("convert", saved(ASC), "-o", "set", *BIDS).output


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GAZEPOINT, (), "--screen 1920x1080"),
        (ASC, BIDS[:4], "--screen-size 0.53x0.30 --distance"),
        (STUDIO_3, BIDS, "--screen 1920x1080"),
        (ASC, ("--to", "openface"), "no head poses"),
        (ASC.replace("|GAZE|", "|HREF|"), (), "edf2asc -sg"),
        (ASC.replace("| 110.0| 210.0| 710.0|.....", ""), (), "line 9"),
        (STUDIO_3.replace("-5", "left"), (), "line 5: `GazePointX (ADCSpx)`"),
        (STUDIO_3.split("\n")[0], (), "no samples"),
        (GAZEPOINT.split("\n")[0], SCREEN, "no samples"),
        ("TimeStamp|GazePointX|GazePointY\n0|0.1|0.2\n", (), "nothing shows"),
        ("SR_RESEARCH_COMB", (), "edf2asc"),
        ("a,b\n1,2\n", (), "is not a Tobii"),
    ],
    ids=range(12),
)
def test_what_cannot_be_known_is_asked_for(cli, text, options, message):
    result = cli("convert", saved(text), "-o", "out.csv", *options)
    assert (result.exit_code, message in result.output, Path("out.csv").exists()) == (1, True, False), result.output


@pytest.mark.parametrize("text", [ASC[: ASC.index("400.0")], PRO_LAB[: PRO_LAB.index("00|3.25")]], ids=["asc", "tobii"])
def test_a_cut_file_gives_its_whole_rows(cli, text):
    with pytest.warns(eyeline.InputWarning, match="middle of"):
        eyeline.convert(saved(text), "out.csv")
    assert pd.read_csv("out.csv").time_s.tolist() == [1, 1.004]


def test_a_folder_goes_on_past_a_bad_file_and_keeps_its_inputs(cli):
    for text, name in ((ASC, "a.asc"), (PRO_LAB, "a.tsv"), ("nothing", "b.txt"), (STUDIO_3, "c.csv")):
        saved(text, f"in/{name}")
    result = cli("convert", "in", "-o", "out")
    assert (result.exit_code, "b.txt" in result.output) == (1, True)
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.asc.csv", "a.tsv.csv", "c.csv"]
    assert "is also an input" in cli("convert", "in", "-o", "in").output
    assert Path("in/c.csv").read_text().startswith("ParticipantName")


@pytest.mark.parametrize(
    ("name", "rows", "lost", "first"),
    [
        ("eyelink/monocular.asc", 16, 0, [138.1, 132.8]),
        ("gazepoint/User 1_all_gaze.csv", 10_444, 433, [644.68, 482.175]),
        ("tobii-faces/001.csv", 18_131, 313, [722, 621]),
        ("tobii-studio/P61-Fixation-Data.tsv", 4664, 0, [513, 518]),
    ],
)
def test_real_exports(converted, data, name, rows, lost, first):
    table = converted(data / "trackers" / name, *SCREEN)
    assert (len(table), table.screen_x_px.isna().sum(), table.loc[0, POINT].tolist()) == (rows, lost, first)
    assert (table.iloc[:, 2 if "kind" in table else 1].groupby(table.source).diff().dropna() > 0).all()


def test_a_real_openface_table_comes_back(converted, data):
    converted(data / "openface/default.csv")
    back, theirs = (
        converted(Path("out.csv").rename("ours.csv"), "--to", "openface"),
        pd.read_csv(data / "openface/default.csv"),
    )
    columns = ["frame", "timestamp", *THEIR_POSITION, *THEIR_HEAD]
    assert_allclose(back.loc[theirs.success == 1, columns], theirs.loc[theirs.success == 1, columns], atol=1e-3)
