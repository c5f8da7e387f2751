"""A head's surface from an RGB-D or stereo recording in which it turns."""

from contextlib import closing
from typing import Unpack

import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.tracker import HybridTracker, Key
from eyeline.depth.view import HEAD_CENTRE_M, View
from eyeline.depth.volume import Volume
from eyeline.errors import InputError
from eyeline.files import AnyPath
from eyeline.geometry.motion import moved
from eyeline.media.ranged import Ranged
from eyeline.pipelines.run import RangedOptions, Run, located
from eyeline.solids.mesh import Solid

VIEW_PX = 224  # so that a pixel is smaller than a voxel


def scan_turn(source: AnyPath, **options: Unpack[RangedOptions]) -> Solid:
    """Fuse the views of the largest face of the first frame that has one."""
    recording, run_options = located(source, options)
    if not isinstance(recording, Ranged):
        raise InputError(recording.name, "has no depth; give a folder with rgb/ and depth/, or --depth, or --stereo")
    run, volume = Run(recording, **run_options), Volume()
    tracker: HybridTracker | None = None
    keys: list[Key] = []
    model_from_head: Floats = np.eye(4)
    with closing(run.frames()) as frames:
        for frame, observation in frames:
            if not run.ranging or not (shot := run.ranging.shot):
                continue
            if not tracker:
                face = observation.main_face
                tracker = run.ranging.trackers.get(face.id) if face else None
                if not tracker or not (keys := tracker.keys):
                    tracker = None
                    continue
            if tracker.keys is not keys:
                run.report(InputError(recording.name, f"the head was lost by frame {frame.index}; the scan ends there"))
                break
            if tracker.aligned_s == frame.time_s:
                pose, model_from_head = tracker.camera_from_model, tracker.model_from_head
                volume.add(View(shot, moved(pose, HEAD_CENTRE_M), tracker.colour_shift_px, VIEW_PX), pose)
    if not (surface := volume.surface()):
        raise InputError(recording.name, "shows no face with enough depth to scan")
    points_m, triangles, colours = surface
    return Solid(moved(np.linalg.inv(model_from_head), points_m), triangles, colours)
