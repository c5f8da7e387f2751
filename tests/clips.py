"""Small videos for tests, made from the bundled sample."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

import eyeline

RATE = 25


@cache
def sample_frames():
    with av.open(eyeline.SAMPLE) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def at(time_s):
    """The sample at a time. The left person looks at the lens from 2.0 s to 4.3 s, and blinks at 3.0 s."""
    return sample_frames()[round(time_s * RATE)]


def person(which, time_s=3.6, scale=1.0):
    panel = np.hsplit(at(time_s), 2)[which]
    return cv2.resize(panel, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def twins(left_s, right_s):
    """The left person at two times, side by side."""
    return np.hstack([person(0, left_s), person(0, right_s)[:, ::-1]])


def scene(size_px, *placed):
    """A grey picture with each (image, x, y) pasted on it in turn, clipped at the edges."""
    canvas = np.full((size_px[1], size_px[0], 3), 110, np.uint8)
    for image, x, y in placed:
        shift = np.float32([[1, 0, round(x)], [0, 1, round(y)]])
        cv2.warpAffine(image, shift, size_px, canvas, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
    return canvas


def write_video(path, images, times_ms=None, codec="libx264", pix_fmt="yuv420p", prepare=None, **opening):
    with av.open(path, "w", **opening) as container:
        stream = container.add_stream(codec, RATE, {"crf": "12", "preset": "veryfast"} if "x26" in codec else {})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = pix_fmt
        if times_ms:
            stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts, frame.time_base = (
                (times_ms[index], Fraction(1, 1000)) if times_ms else (index, Fraction(1, RATE))
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def frame_times_s(path):
    with av.open(path) as container:
        return [frame.time for frame in container.decode(video=0)]
