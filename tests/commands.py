"""Every command, with small good inputs. In a line, `<` marks an input and `>` an output."""

import re
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
from eyeline.gaze.reader import DEFAULT_MODEL
from eyeline.tables.writers import write_frame
from tests import shop
from tests.clips import at, person, write_video
from tests.test_convert import STUDIO_3
from tests.test_review import cue_table
from tests.test_study import take_part

LINES = [
    "track <clip.mp4 -o >t.csv --overlay >seen.mp4 --boxes <boxes.csv --camera <lens.yml --model <net.onnx",
    "track <ada.jpg -o >t.parquet --overlay >seen.png --scene <scene.toml --profile <me.json",
    "track <shoot -o >t.jsonl --overlay >seen",
    "track <rgbd/rgb --depth <rgbd/depth -o >t.csv",
    "track <ada.jpg --right <right.jpg --stereo <rig.yml -o >t.csv",
    "demo -o >out",
    "correct <clip.mp4 -o >out.mp4 --profile <me.json",
    "correct <ada.jpg -o >out.jpg",
    "correct <shoot -o >out",
    "enrol <clip.mp4 -o >new.json",
    "photos <shoot -o >rank.csv --sheet >sheet.jpg",
    "shutter <clip.mp4 -o >shot.jpg --hold 0.1",
    "watch <clip.mp4 --scene <scene.toml -o >events.csv --summary >views.csv",
    "log <log.db -o >events.csv",
    "scene <scene.toml -o >plan.png",
    "calibrate --from <samples.csv --screen 1920x1080 -o >new.json",
    "fixations <gaze.csv -o >events.csv",
    "fixations <gaze.parquet -o >events.parquet",
    "fixations <gaze.jsonl -o >events.jsonl",
    "attend <track.csv --targets <targets.csv -o >attended.csv",
    "report <gaze.csv --stimulus <ada.jpg --scene <scene.toml -o >page.html --tables >numbers",
    "report <log.db -o >page.html",
    "convert <tobii.tsv -o >out.csv",
    "convert <track.csv --to openface -o >out.csv",
    "convert <tobii.tsv --to bids --task a --screen 1000x500 --screen-size 0.5x0.3 --distance 0.6 -o >bids",
    "identify <ada.jpg --gallery <pair -o >who.csv",
    "forget --photo <ada.jpg --db <log.db",
    "study new <faces >fresh --trials 1",
    "study analyse <study --gaze <P001.csv",
    "study recognise <study <faces",
    "study withdraw <study P001",
    "review exam <clip.mp4 --questions <questions.csv -o >page.html --moments >moments.csv --cues >out.csv",
    "review fit <cues.csv",
    "review swap <clip.mp4 --reference <ada.jpg -o >page.html",
    "scan <ada.jpg -o >head.glb",
    "scan <shoot --lights <lights.csv --albedo <ada.jpg -o >head.ply",
    "scan <rgbd -o >head.glb",
]
MATRIX = "[500, 0, 160, 0, 500, 180, 0, 0, 1]"
TYPED = {
    "boxes.csv": "source,frame,x0_px,y0_px,x1_px,y1_px\n"
    + "".join(f"clip.mp4,{frame},80.5,90.25,240.5,290\n" for frame in range(4)),
    "targets.csv": "name,x_m,y_m,z_m\ndoor,-1.5,0,0.25\ntill,0.5,0.1,-0.5\nshelf,2,0,1.5\n",
    "lights.csv": "file,yaw_deg,pitch_deg,strength\n0.jpg,-30.5,0,1\n1.jpg,0,10.5,1.2\n2.jpg,30,0,0.9\n",
    "questions.csv": "question,shown,answered\nfirst,0,0.08\nsecond,0.1,0.2\nthird,0.2,0.3\n",
    "samples.csv": "file,x_px,y_px\nada.jpg,960,0\n",
    "tobii.tsv": STUDIO_3.replace("|", "\t"),
    "lens.yml": f"%YAML:1.0\nimage_width: 320\nimage_height: 360\ncamera_matrix: {MATRIX}\n",
    "rig.yml": f"%YAML:1.0\nM1: {MATRIX}\nM2: {MATRIX}\nR: [0, 0, 0]\nT: [-0.06, 0, 0]\n",
    "rgbd/intrinsics.txt": "500.5 500.5 160 180\n",
}


def places(line, mark):
    return [index for index, word in enumerate(line.split()) if word[0] == mark]


def words(line, index=None, instead=None):
    return [instead if n == index else re.sub("^[<>]", "", word) for n, word in enumerate(line.split())]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def stock(folder):
    """Make the inputs that the lines name."""

    def saved(name, image):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)

    ada = cv2.resize(person(0), (320, 360), interpolation=cv2.INTER_AREA)
    write_video(folder / "clip.mp4", [ada] * 10)
    saved("ada.jpg", ada)
    saved("right.jpg", np.roll(ada, -60, axis=1))
    for index in range(3):
        saved(f"shoot/{index}.jpg", (ada * np.linspace(1 - index / 4, 0.5 + index / 4, 320)[:, None]).astype("u1"))
        saved(f"rgbd/rgb/{index}.png", ada)
        saved(
            f"rgbd/depth/{index}.png",
            (500 + 0.005 * np.square(np.indices((360, 320)).T - (180, 160)).sum(2).T).astype("u2"),
        )
    for number in range(6):
        marks = cv2.resize(np.random.default_rng(number).normal(0, 10, (90, 80)), (320, 360))[..., None]
        for index in range(2):
            saved(f"faces/p{number}/{index}.jpg", (ada + marks + 9 * index).clip(0, 255).astype("u1"))
    for side, half in enumerate(np.hsplit(at(3.6), 2)):
        saved(f"pair/p{side}/0.jpg", half)
    for name, text in TYPED.items():
        (folder / name).write_text(text)
    (folder / "net.onnx").write_bytes(DEFAULT_MODEL.read_bytes())
    eyeline.new_scene("laptop", folder / "scene.toml")
    eyeline.calibrate(0, folder / "me.json", samples=folder / "samples.csv", screen_px=(1920, 1080))
    eyeline.track(folder / "clip.mp4").save(folder / "track.csv")
    time_s = np.arange(100) / 100
    gaze = pd.DataFrame({"time_s": time_s, "screen_x_px": 300.5 + 400 * (time_s // 0.4), "screen_y_px": 400 + time_s})
    for suffix in ("csv", "parquet", "jsonl"):
        write_frame(gaze, folder / f"gaze.{suffix}")
    cue_table(5)[:60].assign(cheated=np.arange(60) % 3 == 0).to_csv(folder / "cues.csv", index=False)
    shop.fill(folder / "log.db", shop.shoppers(6, time.time() - 100, 60))
    eyeline.study.new(folder / "faces", folder / "study", trials=1)
    take_part(folder / "study", {}, 10)
    write_frame(gaze, folder / "P001.csv")
    return folder


_stock = []  # a fixture that two modules import would be made for each


@pytest.fixture
def stocked(tmp_path_factory):
    if not _stock:
        _stock.append(stock(tmp_path_factory.mktemp("stock")))
    return _stock[0]
