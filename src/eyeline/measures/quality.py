"""How much of a recording could be measured, and how well."""

import numpy as np
import pandas as pd

from eyeline.measures.canvas import NONE
from eyeline.measures.recording import Recording


def quality(recording: Recording) -> pd.DataFrame:
    """One row. Shares are of the faces' samples, but for `face_share`, which is of the frames."""
    samples, clips, has_canvas = recording.samples, recording.clips, bool(recording.canvases)
    measured = samples[samples["measured"]]
    row = {
        "recording": recording.name,
        "frames": clips["frames"].sum(),
        "duration_s": (clips["end_s"] - clips["start_s"]).sum() or np.nan,
        "rate_hz": 1 / clips["interval_s"].dropna().median(),
        "longest_gap_s": clips["longest_wait_s"].max(),
        "face_share": samples["frame"].nunique() / clips["frames"].sum() if recording.has_faces else np.nan,
        "measured_share": samples["measured"].mean(),
        "blink_share": samples["blinking"].mean() if recording.has_faces else np.nan,
        "head_share": samples["by_head"].mean() if recording.has_faces and has_canvas else np.nan,
        "on_surface_share": (measured["canvas"] != NONE).mean() if has_canvas else np.nan,
        "gaze_sd_deg": samples["gaze_sd_deg"].dropna().median(),
        "region_probability": samples["region_probability"].dropna().median(),
    }
    return pd.DataFrame([row])
