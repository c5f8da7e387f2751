"""Draw the README's picture from the sample: tracking above, and a correction below.

python -m training.readme_picture
"""

from pathlib import Path

import numpy as np

import eyeline
from eyeline.display.overlay import WHITE, annotate, label
from eyeline.geometry.landmarks import eye_centres
from eyeline.geometry.planar import Window
from eyeline.media.writer import picture_writer
from eyeline.picture import ArrayPicture


def main() -> None:
    moments = {
        frame.index: (frame.picture.rgb(), observation)
        for frame, observation in eyeline.track(eyeline.SAMPLE).frames()
        if frame.index in (58, 115)
    }
    tracked = annotate(moments[58][0], moments[58][1].faces)[40:400]
    before, observation = moments[115]
    window = Window(*eye_centres(observation.faces[0].landmarks_px).mean(axis=0), 170)
    strips = []
    for name, image in {"before": before, "corrected": eyeline.Corrector().update(before)}.items():
        strips.append(ArrayPicture(image).crop_rgb(window, (400, 130)))
        label(strips[-1], name, (0, 130), WHITE, 16)
    with picture_writer(Path(__file__).parents[1] / "docs" / "picture.jpg") as write:
        write(np.vstack([tracked, np.hstack(strips)]))


if __name__ == "__main__":
    main()
