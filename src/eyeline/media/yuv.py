"""A decoded video frame as a `Picture`: crops come straight from its YUV planes."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.planar import scaling, transform
from eyeline.picture import Picture, resample

# The shares of red and blue in luma, by FFmpeg's number for the colour space. BT.601 serves the rest.
_LUMA = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
_CHROMA_FROM_LUMA = scaling(0.5, 0.5)


class YuvPicture(Picture):
    def __init__(self, frame: av.VideoFrame, pixel_aspect: Fraction, reformatter: VideoReformatter) -> None:
        super().__init__(*_display(frame, pixel_aspect))
        self.decoded, self.pixel_aspect = frame, pixel_aspect
        if frame.format.is_rgb or frame.format.has_palette:
            frame = reformatter.reformat(
                frame, format="yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG
            )
        elif frame.format.name not in ("yuv420p", "yuvj420p"):
            frame = reformatter.reformat(frame, format="yuv420p", dst_color_range=ColorRange.MPEG)
        self._luma, *self._chroma = plane_arrays(frame)
        self._full_range = frame.color_range == ColorRange.JPEG or frame.format.name == "yuvj420p"
        self._rgb_from_yuv = _rgb_from_yuv(frame.colorspace, self._full_range)

    def _stored_rgb(self) -> Pixels:
        return self._joined(self._luma, self._chroma)

    def _warp_rgb(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels:
        half_px = ((size_px[0] + 1) // 2, (size_px[1] + 1) // 2)
        chroma_from_half = _CHROMA_FROM_LUMA @ stored_from_crop @ scaling(2, 2)
        chroma = [resample(plane, chroma_from_half, half_px, fill=128) for plane in self._chroma]
        return self._joined(resample(self._luma, stored_from_crop, size_px), chroma)

    def _warp_grey(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels:
        luma = resample(self._luma, stored_from_crop, size_px)
        return luma if self._full_range else cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219)

    def _joined(self, luma: Pixels, chroma: list[Pixels]) -> Pixels:
        height, width = luma.shape
        planes = [luma, *(cv2.resize(plane, None, fx=2, fy=2)[:height, :width] for plane in chroma)]
        return cv2.transform(cv2.merge(planes), self._rgb_from_yuv)


def plane_arrays(frame: av.VideoFrame) -> list[Pixels]:
    """Views of a planar frame's own memory."""
    size = 2 if frame.format.components[0].bits > 8 else 1
    return [
        np.ndarray((plane.height, plane.width), f"u{size}", memoryview(plane), strides=(plane.line_size, size))
        for plane in frame.planes
    ]


@cache
def _rgb_from_yuv(colorspace: int, full_range: bool) -> Floats:
    red, blue = _LUMA.get(colorspace, (0.299, 0.114))
    luma = np.array([red, 1 - red - blue, blue])
    yuv_from_rgb = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    matrix = np.linalg.inv(yuv_from_rgb) * (1 if full_range else (255 / 219, 255 / 224, 255 / 224))
    return np.column_stack([matrix, -matrix @ (0 if full_range else 16, 128, 128)])


def _display(frame: av.VideoFrame, pixel_aspect: Fraction) -> tuple[tuple[int, int], Floats | None]:
    """The size that a player shows, and the map from it to the stored pixels."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None and pixel_aspect == 1:
        return (frame.width, frame.height), None
    image_from_stored = scaling(max(round(frame.width * pixel_aspect), 1) / frame.width, 1)
    if matrix is not None:
        # Quarter turns and mirrors. FFmpeg's matrix multiplies row vectors.
        (a, b, _), (c, d, _), _ = np.sign(stored := np.frombuffer(bytes(matrix), np.int32).reshape(3, 3))
        is_upright = abs(int(stored[0, 0])) >= abs(int(stored[0, 1]))
        turn = [[a or 1, 0], [0, d or 1]] if is_upright else [[0, c or 1], [b or 1, 0]]
        image_from_stored[:2, :2] = turn @ image_from_stored[:2, :2]
    far_px = transform(image_from_stored, np.array([frame.width, frame.height], float))
    image_from_stored[:2, 2] = np.maximum(-far_px, 0)
    return (round(abs(far_px[0])), round(abs(far_px[1]))), np.linalg.inv(image_from_stored)
