"""When the correction acts, on faces whose gaze and lids are given exactly."""

import numpy as np
import pytest

from eyeline import Face, Gaze, Head
from eyeline.correction.gate import READING_RANGE, Gate, Range

RATE = 30


def face(gaze_deg, lids=(0.9, 0.9), head_yaw_deg=0):
    gaze = None if gaze_deg is None else Gaze(*gaze_deg, 3, (0, 0, -1))
    return Face(0, "ok", None, Head(head_yaw_deg, 0, 0, (0, 0, 1)), None, lids, gaze)


def turns(faces, reading=False, fade_in=False):
    gate = Gate(READING_RANGE if reading else Range(), reading, fade_in)
    return np.array([gate(face, index / RATE) for index, face in enumerate(faces)])


@pytest.mark.parametrize("gaze_deg", [(0, -15), (12, 0), (-10, -10), (12, -15)])
def test_full_strength_near_the_lens(gaze_deg):
    assert turns([face(gaze_deg)])[0] == pytest.approx(np.negative(gaze_deg))


@pytest.mark.parametrize(
    "untouched",
    [
        face((0, -25)),
        face((-20, 0)),
        face((0, 20)),
        face((1, -2)),
        face((0, -10), lids=(0.9, 0.1)),
        face((0, -10), lids=(0.9, None)),
        face(None, lids=(0.1, 0.1)),
        face((0, -10), head_yaw_deg=50),
    ],
    ids=["down", "aside", "up", "at the lens", "wink", "one eye covered", "blink", "turned away"],
)
def test_left_alone(untouched):
    assert not turns([untouched] * 5).any()


def test_a_look_away_fades_without_chasing_the_eyes():
    sizes = np.hypot(*turns([face((0, -12))] * 10 + [face((30, -12))] * 30).T)
    assert sizes[9] == pytest.approx(12) and sizes[-1] < 0.1
    assert (np.diff(sizes) <= 1e-9).all() and np.diff(sizes).min() > -3


def test_a_newcomer_fades_in():
    sizes = np.hypot(*turns([face((0, -12))] * 30, fade_in=True).T)
    assert sizes[0] == 0 and sizes[-1] > 11.9 and np.diff(sizes).max() < 3


def test_it_is_back_as_soon_as_a_blink_ends():
    blink = [face((0, -22), (0.3, 0.3)), face(None, (0.05, 0.05)), face(None, (0.1, 0.1)), face((0, -20), (0.3, 0.3))]
    pitches = turns([face((0, -12))] * 10 + blink + [face((0, -12))])[:, 1]
    assert not pitches[10:14].any() and pitches[14] == pytest.approx(12)


def test_darts_are_kept_by_default_and_cancelled_when_reading():
    gazes_deg = np.array([(1.2 * (-1) ** (index // 5), -12) for index in range(90)])
    kept, held = (np.std((gazes_deg + turns(map(face, gazes_deg), reading))[30:, 0]) for reading in (False, True))
    assert kept > 0.9 and held < 0.01


def test_a_partner_far_down_widens_the_range():
    assert Range().including((0, -22)).share(np.array([0, -26])) == 1


def test_a_look_at_the_keyboard_under_low_lids_is_let_go():
    assert np.hypot(*turns([face((0, -12))] * 10 + [face((0, -35), (0.37, 0.37))] * 40)[-1]) < 0.1


def test_a_hand_is_never_warped():
    assert not turns([face((0, -12))] * 10 + [face((0, -12), (0.9, None))])[-1].any()
