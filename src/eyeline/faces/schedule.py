"""When to look for new faces in a video. A detector costs three meshes, so it runs only where it must."""

from dataclasses import dataclass
from math import ceil, inf

import cv2
import numpy as np

from eyeline.arrays import Pixels
from eyeline.faces.search import PHOTO_TILE_PX, VIDEO_TILE_PX, Scan, Search, may_hide_tiny_faces
from eyeline.geometry.planar import Box, Window
from eyeline.picture import Picture

# No part of the picture goes unchecked for longer than this.
CHECK_S = 0.27
# Where one face is this small, others may be smaller, so finer tiles are scanned too, though less often.
# They are also scanned while there is no face at all, and so nothing else to do.
CROWD_FACE_PX, FINE_CHECK_S, FINEST_CHECK_S = VIDEO_TILE_PX / 10, 1.0, 2.0
# A part that has not changed cannot have gained a face, but a detector's miss deserves another try.
STILL_CHECKS, LEAST_STILL_S = 4, 2.0
# Change is judged on a thumbnail, in which the smallest face that can be found covers about nine cells.
CELL_PX = 16
CHANGED_LEVELS = 10
# Of three by three cells. A swaying body changes only thin lines of them.
CHANGED_CELLS = 6
# Around a known face, in its own sizes, what changes is its hair and neck.
HEAD_AND_NECK = np.array([-0.3, -0.35, 0.3, 0.6])


@dataclass
class _Beat:
    scan: Scan
    every_s: float
    due_s: float = -inf
    scanned_s: float = -inf
    thumbnail: Pixels | None = None


class Schedule:
    def __init__(self, search: Search, size_px: tuple[int, int]) -> None:
        scans = search.plan(size_px, VIDEO_TILE_PX)
        finest_px = min(scan.window.width_px for scan in scans)
        fine = [scan for scan in search.plan(size_px, PHOTO_TILE_PX) if scan.window.width_px < 0.8 * finest_px]
        self._beats = [
            _Beat(scan, every_s)
            for level, every_s in ((scans, CHECK_S), (fine, FINE_CHECK_S), (search.finest(size_px), FINEST_CHECK_S))
            for scan in level
        ]
        self._cells = (ceil(size_px[0] / CELL_PX), ceil(size_px[1] / CELL_PX))
        width_px, height_px = np.multiply(self._cells, CELL_PX).tolist()
        self._whole = Window(width_px / 2, height_px / 2, width_px)
        self._last_s = inf

    def due(self, picture: Picture, time_s: float, known: list[Box]) -> list[Scan]:
        """The scans to run on this frame, in which the `known` faces need no finding."""
        next_s = time_s + max(time_s - self._last_s, 0)
        is_first, self._last_s = self._last_s == inf, time_s
        if is_first:
            beats = [beat for beat in self._beats if beat.every_s < FINEST_CHECK_S]
        else:
            is_crowd = any(box.side_px < CROWD_FACE_PX for box in known)
            slowest_s = FINEST_CHECK_S if may_hide_tiny_faces(known) else FINE_CHECK_S if is_crowd else CHECK_S
            beats = [beat for beat in self._beats if next_s > beat.due_s and beat.every_s <= slowest_s]
            # However many of the slow ones are overdue, they take turns, so that no frame is slow.
            slow = sorted((beat for beat in beats if beat.every_s > CHECK_S), key=lambda beat: beat.due_s)
            beats = [beat for beat in beats if beat.every_s == CHECK_S] + slow[: self._slow_a_frame(next_s - time_s)]
        if not beats:
            return []
        thumbnail = picture.crop_grey(self._whole, self._cells)
        unknown = np.ones(thumbnail.shape, bool)
        for box in known:
            unknown[_cells(Box(*box + box.side_px * HEAD_AND_NECK))] = False

        scans = []
        for turn, beat in enumerate(beats, 1):
            # The first frame gets all but the finest scans, which then take turns too.
            beat.due_s = time_s + beat.every_s * (turn / len(beats) if is_first else 1)
            if beat.thumbnail is not None and time_s - beat.scanned_s < max(STILL_CHECKS * beat.every_s, LEAST_STILL_S):
                changed = (cv2.absdiff(thumbnail, beat.thumbnail) > CHANGED_LEVELS) & unknown
                counts = cv2.boxFilter(changed.view(np.uint8), -1, (3, 3), normalize=False)
                if counts[_cells(beat.scan.window.box)].max() < CHANGED_CELLS:
                    continue
            beat.scanned_s, beat.thumbnail = time_s, thumbnail
            scans.append(beat.scan)
        return scans

    def _slow_a_frame(self, frame_s: float) -> int:
        """Enough to keep up."""
        return ceil(frame_s * sum(1 / beat.every_s for beat in self._beats if beat.every_s > CHECK_S))

    def revisit(self, box: Box) -> None:
        """Scan around a face that was just lost, whether or not anything changes there."""
        for beat in self._beats:
            if box.share_inside(beat.scan.window.box):
                beat.scanned_s = -inf


def _cells(box: Box) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(round(edge_px / CELL_PX), 0) for edge_px in box)
    return slice(y0, y1), slice(x0, x1)
