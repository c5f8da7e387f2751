"""How well the correction turns eyes, when it acts, and how steady and quick it is.

python -m benchmarks.correction DATA INTEL_MODELS
"""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import click
import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import precision_score, recall_score

import eyeline
from benchmarks import columbia, eye_synthesis
from benchmarks.report import EXISTING, EYELINE, apart_deg, data_argument, show
from benchmarks.speed import looped, timed
from eyeline.arrays import Floats, Pixels
from eyeline.correction.apply import apply
from eyeline.correction.flow import Redirector, eye_crops, eye_windows
from eyeline.correction.gate import Gate, Range
from eyeline.correction.plan import Planner
from eyeline.geometry.landmarks import eye_centres
from eyeline.media.video import Video
from eyeline.picture import ArrayPicture, array_plane
from training.intel import IntelGaze

CLIPS = ("webcam-720p.mp4", "glasses-closeup.mp4", "glasses-portrait.mp4", "blinks.mp4", "looking-around.avi")


def eyes_of(image: Pixels, points_px: Floats) -> Floats:
    return eye_crops(ArrayPicture(image), eye_windows(eye_centres(points_px))).astype(np.float32)


def aligned_psnr(image: Pixels, direct: Pixels, points_px: Floats) -> float:
    """Of the eyes alone, after `direct` has been moved onto the same face."""
    ours, real = (eyes_of(picture, points_px)[:, 10:-10, 8:-8] for picture in (image, direct))
    return float(10 * np.log10(255**2 / np.mean((ours - real) ** 2)))


def moved_onto(direct: Pixels, image: Pixels) -> Pixels:
    """People shift between photos. The band's brows and nose outweigh its eyes in this match."""
    fit = cv2.matchTemplate(direct[216:350, 170:470], image[232:334, 186:454], cv2.TM_CCOEFF_NORMED)
    x, y = cv2.minMaxLoc(fit)[3]
    return np.roll(direct, (16 - y, 16 - x), axis=(0, 1))


def redirection(labels: pd.DataFrame, intel: IntelGaze) -> None:
    """Intel's network judges each result against the same person's real look at the lens."""
    near = labels[labels.head_yaw_deg.abs() <= 15]
    direct = near[near.eye_contact == 1].set_index(["subject", "head_yaw_deg"]).path
    down = near[(near.gaze_v_deg == -10) & (near.gaze_h_deg.abs() <= 10)].reset_index(drop=True)
    tracker, redirect, scores = eyeline.Tracker(), Redirector(), []

    def landmarks(image: Pixels) -> Floats | None:
        return next((face.landmarks_px for face in tracker.update(image).faces), None)

    with columbia.folder_of(down) as folder, TemporaryDirectory() as corrected:
        subprocess.run([*EYELINE, "correct", "-q", folder, "-o", corrected], check=True)
        for index, row in down.iterrows():
            image, real = columbia.canvas(row.path), columbia.canvas(direct[row.subject, row.head_yaw_deg])
            points_px, real_px = landmarks(image), landmarks(real)
            if points_px is None or real_px is None:
                continue
            given = image.copy()
            apply(
                redirect(ArrayPicture(image), eye_centres(points_px), -row[columbia.TRUTH].to_numpy(float)),
                [array_plane(given)],
            )
            versions = {
                "nothing": image,
                "eyeline correct": cv2.imread(f"{corrected}/{index}.png", cv2.IMREAD_GRAYSCALE),
                "eyeline, true angle given": given,
                "the paper's paste, from that very photo": eye_synthesis.pasted(image, points_px, real, real_px),
            }
            target_deg, target = intel(ArrayPicture(real), real_px, (row.head_yaw_deg, 0)), moved_onto(real, image)
            for name, version in versions.items():
                found_px = landmarks(version)
                judged_deg = intel(
                    ArrayPicture(version), points_px if found_px is None else found_px, (row.head_yaw_deg, 0)
                )
                scores.append(
                    (name, apart_deg([judged_deg], [target_deg])[0], aligned_psnr(version, target, points_px))
                )
    means = pd.DataFrame(scores, columns=["", "judged °", "PSNR dB"]).groupby("", sort=False).mean()
    show(f"Redirection, on {len(scores) // len(means)} of {len(down)} photos", means.T.to_dict(), 1)


def gates(labels: pd.DataFrame) -> None:
    """The partner is 10° down and within 5° aside. The paper's gate trains on 80% of each person's photos, in turn."""
    labels = labels[labels.head_yaw_deg.abs() <= 15].reset_index(drop=True)
    samples, acts = {}, {}
    with columbia.folder_of(labels) as folder:
        for frame, observation in eyeline.track(folder).frames():
            for face in observation.faces[:1]:
                index = int(Path(frame.source).stem)
                samples[index] = eye_synthesis.features(frame.picture, face.landmarks_px)
                acts[index] = np.hypot(*Gate(Range(), False, False)(face, 0)) > 4
    seen, pixels = labels.loc[list(samples)].assign(ours=list(acts.values())), pd.DataFrame(samples).T
    seen["partner"] = (seen.gaze_v_deg == -10) & (seen.gaze_h_deg.abs() <= 5)
    for _, person in seen.groupby("subject"):
        for fold in range(5):
            held, others = person[fold::5], person.drop(person.index[fold::5])
            gate = eye_synthesis.PartnerGate(pixels.loc[others.index], others.partner)
            seen.loc[held.index, "paper"] = 1.0 * gate(pixels.loc[held.index])
    clear = seen[seen.partner | (seen.eye_contact == 1)]
    cases = {"the partner against all other gazes": seen, "the partner against the lens": clear}
    rows = {
        f"{who}: {case}": {
            "precision": precision_score(part.partner, part[who] > 0),
            "recall": recall_score(part.partner, part[who] > 0),
        }
        for case, part in cases.items()
        for who in ("ours", "paper")
    }
    show("Gates", rows)


def flicker(clip: Path) -> dict[str, float]:
    """The mean change of the eyes from frame to frame, after over before."""
    plan, eyes, acted = Planner(), [], []
    for frame, observation in eyeline.track(clip).frames():
        before, warps = frame.picture.rgb(), plan(frame.picture, observation)
        apply(warps, [array_plane(after := before.copy())])
        eyes.append([eyes_of(image, observation.faces[0].landmarks_px) for image in (before, after)])
        acted.append(bool(warps))
    before, after = np.abs(np.diff(eyes, axis=0)).mean(axis=(0, 2, 3, 4))
    return {"corrected frames %": 100 * np.mean(acted), "flicker ratio": after / before}


def lumas(path: Path) -> Iterator[Pixels]:
    with av.open(path) as container:
        yield from (frame.to_ndarray()[: frame.height] for frame in container.decode(video=0))


def speed(webcam: Path, scratch: Path) -> None:
    redirect, face_ms = Redirector(), []
    for frame, observation in eyeline.track(webcam).frames():
        time.sleep(0.01)  # let the tracker's threads rest
        rgb, start_s = frame.picture.rgb(), time.perf_counter()
        apply(
            redirect(frame.picture, eye_centres(observation.faces[0].landmarks_px), np.array([0, 10])),
            [array_plane(rgb)],
        )
        face_ms.append(1000 * (time.perf_counter() - start_s))

    # Reading mode, so that nearly every frame is corrected. The first frame searches the whole picture.
    clip, corrector, live_ms = looped(webcam, scratch / "clip.mp4", 720, 900), eyeline.Corrector(reading=True), []
    with Video(clip, "") as video:
        for frame in video.frames():
            start_s = time.perf_counter()
            corrector.update(frame.picture, frame.time_s)
            live_ms.append(1000 * (time.perf_counter() - start_s))
    seconds, _ = timed([*EYELINE, "correct", clip, "-o", scratch / "out.mp4"])
    error = np.mean(
        [cv2.norm(a, b, cv2.NORM_L2SQR) / a.size for a, b in zip(lumas(clip), lumas(scratch / "out.mp4"), strict=True)]
    )
    figures = {
        "a face, median ms": np.median(face_ms),
        "live, median ms": np.median(live_ms),
        "live, 99th percentile ms": np.percentile(live_ms, 99),
        "file, frames/s": 900 / seconds,
        "file, luma PSNR dB": 10 * np.log10(255**2 / error),
    }
    show("At 720p", {"eyeline": figures}, 1)


@click.command()
@data_argument
@click.argument("intel_models", type=EXISTING)
def main(data: Path, intel_models: Path) -> None:
    cv2.setNumThreads(1)  # as the command does
    labels = columbia.labels(data, "even")
    redirection(labels, IntelGaze(intel_models))
    gates(labels)
    show("Flicker", {name: flicker(data / "video" / name) for name in CLIPS})
    with TemporaryDirectory() as scratch:
        speed(data / "video" / CLIPS[0], Path(scratch))


if __name__ == "__main__":
    main()
