"""Gaze tables whose measures are known, because they are written from a script."""

import numpy as np
import pandas as pd

from eyeline import Scene

SCREEN_PX = (1000, 500)
LEFT, RIGHT, BETWEEN, LOST = (200, 250), (800, 250), (500, 60), (np.nan, np.nan)


def screen_scene(left="left", right="right", name="screen"):
    regions = [{"name": left, "box_px": [0, 0, 400, 500]}, {"name": right, "box_px": [600, 0, 1000, 500]}]
    return scene_of({"name": name, "kind": "screen", "size_m": [0.5, 0.25], "pixels": SCREEN_PX, "region": regions})


def scene_of(*surfaces):
    placed = [{"centre_m": [index, 0, 0], **surface} for index, surface in enumerate(surfaces)]
    return Scene.from_record(
        {"format": "eyeline-scene", "format_version": 1, "camera": {"position_m": [0, 0, 0]}, "surface": placed}
    )


def tracker(script, rate_hz=100, noise_px=1.0, seed=0):
    """Any tracker's table, from a list of (point, seconds)."""
    points = np.repeat([point for point, _ in script], [round(seconds * rate_hz) for _, seconds in script], axis=0)
    x, y = (points + np.random.default_rng(seed).normal(0, noise_px, points.shape)).T
    return pd.DataFrame({"time_s": np.arange(len(points)) / rate_hz, "screen_x_px": x, "screen_y_px": y})


def passers(stays, length_s, rate_hz=10):
    """A track table, from each person's (arrival, seconds in view, seconds of eye contact from the arrival)."""
    frames = [np.arange(round(first_s * rate_hz), round((first_s + stay_s) * rate_hz)) for first_s, stay_s, _ in stays]
    looks = [
        np.arange(len(own)) < (look_s and round(look_s * rate_hz) + 1)
        for own, (*_, look_s) in zip(frames, stays, strict=True)
    ]
    contact = np.concatenate([np.zeros(0, bool), *looks])
    faces = pd.DataFrame(
        {
            "frame": np.concatenate([np.zeros(0, int), *frames]),
            "face_id": np.repeat(np.arange(len(frames)), [len(own) for own in frames]),
            "contact": contact,
            "gaze_yaw_deg": np.where(contact, 0.0, 20.0),
            "gaze_pitch_deg": np.where(contact, 0.0, 10.0),
        }
    )
    table = pd.DataFrame({"frame": np.arange(round(length_s * rate_hz))}).merge(faces, how="left")
    status = np.where(table["face_id"].isna(), "no_face", "ok")
    return table.assign(source="door.mp4", time_s=table["frame"] / rate_hz, status=status).astype(
        {"contact": "boolean"}
    )


def shoppers(scene, length_s, at_once=3, stay_s=8, rate_hz=30, seed=0):
    """A track table of people who come and go, and look about the scene's surfaces."""
    random = np.random.default_rng(seed)
    stays = [
        (first_s, min(stay_s, length_s - first_s), random.exponential(0.5))
        for first_s in np.arange(0, length_s - 1, stay_s / at_once)
    ]
    table = passers(stays, length_s, rate_hz).sort_values(["face_id", "frame"], ignore_index=True)
    stop = np.cumsum(random.random(len(table)) < 2.5 / rate_hz)
    which = random.integers(len(scene.surfaces), size=stop[-1] + 1)[stop]
    shares = random.normal((0.5, 0.4), 0.28, (stop[-1] + 1, 2))[stop] + random.normal(0, 0.004, (len(table), 2))
    is_seen = table["face_id"].notna().to_numpy()
    is_on = (
        ((shares > 0) & (shares < 1)).all(axis=1)
        & is_seen
        & (random.random(len(stays) + 1) < 0.7)[table["face_id"].fillna(-1).astype(int)]
    )
    points_m = np.where(is_on[:, None], shares * np.array([each.size_m for each in scene.surfaces])[which], np.nan)
    surface, region = np.full((2, len(table)), None)
    for index, each in enumerate(scene.surfaces):
        on = is_on & (which == index)
        surface[on], region[on] = each.name, each.region_at(points_m[on])
    table = table.assign(surface=surface, surface_x_m=points_m[:, 0], surface_y_m=points_m[:, 1], region=region)
    table[["gaze_yaw_deg", "gaze_pitch_deg"]] += random.normal(0, 4, (len(table), 2))
    return table.assign(aim=np.where(is_seen, "eyes", None)).sort_values(["frame", "face_id"], ignore_index=True)
