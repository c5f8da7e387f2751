"""Stimuli, trials, analysis and recognisers of a face-viewing study, against synthetic truth."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline.pipelines.study
from eyeline.reports.study import verdict
from eyeline.studies import blocks, clocks, descriptors, recognition, stimuli
from eyeline.studies.design import Pair, Study, person
from eyeline.studies.participants import Dots, Outcome, Participant, Showing
from tests import clips

SCREEN_PX, START_S = (1400, 1000), 1.8e9


@pytest.fixture(scope="session")
def faces(tmp_path_factory):
    """Six "people" with two photos each: the sample's two, and each under two patterns of marks."""
    folder = tmp_path_factory.mktemp("faces")
    for number in range(6):
        (folder / f"é{number}").mkdir()
        for time_s in (2.6, 3.6):
            photo = clips.person(number % 2, time_s)
            marks = cv2.resize(np.random.default_rng(number).normal(0, 10, (90, 80)), photo.shape[1::-1])
            Image.fromarray((photo + marks[..., None]).clip(0, 255).astype("u1")).save(
                folder / f"é{number}/{time_s}.jpg"
            )
    return folder


@pytest.fixture(scope="session")
def made(faces, tmp_path_factory):
    eyeline.study.new(faces, folder := tmp_path_factory.mktemp("study"), trials=2)
    return folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "s")


def right_keys(trial):
    if isinstance(trial, Pair):
        return [1 if person(trial.pair[0]) == person(trial.pair[1]) else 4]
    return [[*map(person, trial.lineup)].index(person(face)) + 1 for face in trial.targets]


def take_part(folder, answers, block, tracker="webcam", seed=0):
    """Someone who looks at `block` of each face in turn, but at block 48 in the hard pairs, which they get wrong.

    Gives their samples in Unix time.
    """
    participant, random = Participant.admit(folder, Study.load(folder), answers), np.random.default_rng(seed)
    looks, now_s = [(START_S - 5, 700, 500)], START_S

    def show(boxes, targets):
        nonlocal now_s
        looks.extend((now_s + 0.2 + 0.7 * n, *target) for n, target in enumerate(targets))
        now_s += 0.7 * len(targets)
        return Showing(onset_s=now_s - 0.7 * len(targets), offset_s=now_s, boxes_px=boxes)

    def samples(from_s):
        time_s, known = np.arange(from_s, now_s + 1, 1 / 60), np.array(looks)
        points = known[known[:, 0].searchsorted(time_s, "right") - 1, 1:]
        return np.column_stack([time_s, points + random.normal(0, 1.5, points.shape)])

    spots = random.permutation([(x, y) for x in (200, 700, 1200) for y in (150, 850)]).tolist()
    participant.add_dots(Dots(screen_px=SCREEN_PX, showings=[show([(x, y, x, y)], [(x, y)]) for x, y in spots]))
    for number, step in enumerate(participant.plan().steps, 1):
        errs, showings, from_s = (step.experiment, step.level) == ("verification", "hard"), [], now_s
        row, column = divmod(48 if errs else block, 7)
        for _, shown in step.screens:
            show([], [(700, 980)])
            boxes = [
                (450 * (n % 3), 450 * (n // 3), 450 * (n % 3) + 350, 450 * (n // 3) + 420) for n in range(len(shown))
            ]
            showings.append(show(boxes, [(x + 50 * column + 25, y + 60 * row + 30) for x, y, *_ in boxes]))
        keys = [5 - right_keys(step.trial)[0]] if errs else right_keys(step.trial)
        gaze = samples(from_s).tolist() if tracker == "webcam" else []
        response = {"keys": keys, "response_s": 1, "screen_px": SCREEN_PX, "showings": showings}
        participant.add_outcome(number, Outcome(**response, tracker=tracker, gaze=gaze))
    return pd.DataFrame(samples(START_S - 4), columns=["time_s", "screen_x_px", "screen_y_px"])


@pytest.mark.parametrize("eyes", [[(100, 120), (200, 120)], [(130, 90), (190, 150)], [(250, 200), (110, 210)]])
def test_eyes_land_on_csus_places_in_an_equalised_oval(eyes):
    rgb = np.random.default_rng(0).integers(100, 200, (320, 320, 1), np.uint8).repeat(3, 2)
    for eye in eyes:
        cv2.circle(rgb, eye, 5, (0, 0, 0), -1)
    face = stimuli.normalised(rgb, np.add(eyes, 0.5))
    for x in (30, 100):
        assert np.argwhere(face[35:56, x - 10 : x + 11] < 2).mean(axis=0) == pytest.approx((10, 10), abs=0.6)
    assert (face[~stimuli.oval()] == stimuli.GROUND).all() and not stimuli.oval()[-1, 0]
    assert np.quantile(face[stimuli.oval()], [0.25, 0.75]) == pytest.approx((64, 191), abs=25)


def test_descriptors_of_known_textures():
    ramp = np.tile(np.arange(130, dtype=np.uint8), (150, 1))
    assert len(set(descriptors._uniform())) == 59
    assert descriptors.hog(ramp)[24] == pytest.approx(np.eye(9)[0])
    assert descriptors.hog(np.tile(np.arange(150, dtype=np.uint8), (130, 1)).T)[24, 4:6] == pytest.approx(0.5**0.5)
    assert np.count_nonzero(descriptors.lbp(ramp)[24]) == 1 and descriptors.lbp(ramp)[24, 58] == 0
    noise = np.random.default_rng(0).integers(0, 200, (150, 130), np.uint8)
    assert (descriptors.lbp(noise) == descriptors.lbp(noise + 50)).all()


def test_the_four_schemes():
    fixated = np.linspace(0, 0.8, 49)
    counts = {scheme: np.bincount(blocks.weights(fixated, scheme).astype(int)).tolist() for scheme in blocks.SCHEMES}
    assert counts == {"I": [0, 49], "II": [13, 12, 12, 12], "III": [5, 24, 15, 0, 5], "IV": [48, 1]}
    assert blocks.weights(np.eye(49)[3], "II").tolist() == (3 * np.eye(49)[3]).tolist()


def test_weights_help_only_if_they_lie_on_what_tells_people_apart():
    random, people, pictures = np.random.default_rng(0), [], []
    for name in range(10):
        mark = cv2.resize(random.integers(0, 255, (4, 4), np.uint8), (26, 28), interpolation=cv2.INTER_CUBIC)
        for _ in range(3):
            pictures.append(cv2.resize(random.integers(0, 255, (20, 20), np.uint8), (130, 150)))
            pictures[-1][61:89, 52:78] = mark
            people.append(str(name))
    table = recognition.compare(people, pictures, {"all": np.eye(49)[24], "astray": np.eye(49)[8]})
    rates = table[table.scheme == "IV"].groupby("group").rank_1
    assert rates.min()["all"] == 1 and rates.max()["astray"] < 0.3
    assert "helps LBP" in verdict(table) and "helps" not in verdict(table[table.group != "all"].assign(group="all"))
    assert np.isnan(recognition.bootstrapped(np.ones(40)).low)
    ties = recognition.rank_1(np.array([0, 0, 1, 1]), np.zeros((4, 1, 1)), np.ones((1, 1)), "cityblock")
    assert ties.tolist() == [[0.5, 0.5]]


def test_new_makes_balanced_sets_and_replaces_nothing(made, faces, cli):
    study = Study.load(made)
    assert [right_keys(trial) for trial in study.verification.hard] == [[1], [4]]
    assert all(not set(trial.targets) & set(trial.lineup) for trial in study.identification.trials)
    # Odd and even "people" are different faces, so a hard foil has the probe's own parity.
    parities = [{int(face[1]) % 2 for face in s[1].pair} for s in (study.verification.easy, study.verification.hard)]
    assert list(map(len, parities)) == [2, 1]
    assert Image.open(made / "stimuli/é0/2.6.png").size == (390, 450)
    assert "is there already" in cli("study", "new", faces, made).stderr
    assert "a folder of photos for each person" in cli("study", "new", faces / "é0", "other").stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pair_s", "pairs_s", "did you mean `pair_s`"),
        ("format_version = 1", "format_version = 2", "upgrade"),
        ("é0/", "../", "a person's folder"),
        ("é0/", "é9/", "not in stimuli/"),
        ("é0/", "é1/", "six different people"),
        ('"vision"', '"gender"', "same `name`"),
    ],
)
def test_a_mistyped_study_says_what_is_wrong(folder, cli, old, new, cause):
    path = folder / "study.toml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    result = cli("study", "analyse", folder)
    assert result.exit_code == 1 and "study.toml" in result.stderr and cause in result.stderr


def test_the_latin_square_stays_balanced_and_codes_are_not_reused(folder, cli):
    def admit():
        new = Participant.admit(folder, Study.load(folder), {})
        return new.code, list(dict.fromkeys(step.level for step in new.plan().steps))

    assert [admit(), admit()] == [("P001", ["practice", "easy", "hard"]), ("P002", ["practice", "hard", "easy"])]
    assert cli("study", "withdraw", folder, "p002").exit_code == 0
    assert admit() == ("P003", ["practice", "hard", "easy"])
    assert "no participant" in cli("study", "withdraw", folder, "P002").stderr


def test_analysis_counts_correct_trials_by_group_and_feeds_the_recognisers(folder, faces, cli):
    take_part(folder, {"gender": "female"}, 16)
    take_part(folder, {"gender": "male"}, 31)
    assert cli("study", "analyse", folder).exit_code == 0
    table = pd.read_csv(folder / "results/blocks.csv").query("fixations > 0 and experiment == 'both'")
    # Two easy pairs, and four line-ups of two targets and six faces.
    assert table[["group", "block", "fixations", "fixated"]].to_numpy().tolist()[2:] == [
        ["gender: female", 16, 36, 1],
        ["gender: male", 31, 36, 1],
    ]
    assert set(pd.read_csv(folder / "results/fixations.csv").query("~correct").block) == {48}
    assert "LBP" in cli("study", "recognise", folder, faces).stdout
    results = pd.read_csv(folder / "results/recognition.csv").query("recogniser != 'embedding'")
    assert len(results) == 20 and results.rank_1[0] == 1
    (folder / "participants/P001/trial-003.json").write_text("{")
    result = cli("study", "analyse", folder)
    assert "trial-003.json: is damaged" in result.stderr and len(pd.read_csv(folder / "results/trials.csv")) == 23
    eyeline.study.withdraw(folder, "P001")
    assert not [*folder.glob("results/*"), *folder.glob("participants/P001/*")]


def test_another_trackers_clock_is_found_from_the_dots(folder, tmp_path, cli):
    (exports := tmp_path / "exports").mkdir()
    own, unix, stranger = (take_part(folder, {}, block, "other", block) for block in (16, 31, 5))
    own.assign(time_s=own.time_s - START_S + 77.7).to_csv(exports / "faces_p1.csv", index=False)
    unix.to_csv(exports / "P002.csv", index=False)
    stranger.assign(time_s=stranger.time_s - START_S)[600:].to_csv(exports / "P003.csv", index=False)
    result = cli("study", "analyse", folder, "--gaze", exports)
    assert result.exit_code == 1 and "P003: 12 trials have no gaze" in result.stderr
    fixations = pd.read_csv(folder / "results/fixations.csv").query("correct")
    assert fixations.groupby("participant").block.agg(set).to_dict() == {"P001": {16}, "P002": {31}}
    recording = clocks.Recording(own.time_s.to_numpy() - START_S, own.to_numpy()[:, 1:] * 2, (2800, 2000))
    dots = Participant(folder, "P001").dots()[0]
    assert clocks.aligned([recording], dots).time_s[0] - own.time_s[0] == pytest.approx(0, abs=0.04)
    assert json.loads((folder / "participants/P001/dots-001.json").read_text())["format_version"] == 1
