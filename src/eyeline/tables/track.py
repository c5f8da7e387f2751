"""The track table: one row a face a frame."""

from collections.abc import Callable

from eyeline.records import Face, Look, Observation, Status
from eyeline.tables.writers import Columns, Name, Row

FORMAT_VERSION = 1

COLUMNS: Columns = {
    "source": str,
    "frame": int,
    "time_s": float,
    "face_id": int,
    "status": str,
    **dict.fromkeys(("x0_px", "y0_px", "x1_px", "y1_px"), float),
    **dict.fromkeys(("head_yaw_deg", "head_pitch_deg", "head_roll_deg"), float),
    **dict.fromkeys(("head_x_m", "head_y_m", "head_z_m"), float),
    **dict.fromkeys(("gaze_yaw_deg", "gaze_pitch_deg", "gaze_sd_deg", "gaze_x", "gaze_y", "gaze_z"), float),
    "eye_open": float,
    "contact_score": float,
    "contact": bool,
    **dict.fromkeys(("screen_x_px", "screen_y_px"), float),
    "surface": Name,
    **dict.fromkeys(("surface_x_m", "surface_y_m", "surface_sd_m"), float),
    "region": Name,
    "region_probability": float,
    "aim": str,
    "facing": str,
}


def rows(observation: Observation) -> list[Row]:
    start = (observation.source, observation.frame, round(observation.time_s, 6))
    if not observation.faces:
        return [(*start, None, Status.NO_FACE.value, *[None] * (len(COLUMNS) - 5))]
    return [(*start, *_cells(face)) for face in observation.faces]


def layout(with_people: bool) -> tuple[Columns, Callable[[Observation], list[Row]]]:
    """The columns, and the function that makes their rows."""
    return (COLUMNS | {"person": int}, _rows_with_people) if with_people else (COLUMNS, rows)


def _rows_with_people(observation: Observation) -> list[Row]:
    people = [face.person for face in observation.faces] or [None]
    return [(*row, person) for row, person in zip(rows(observation), people, strict=True)]


def _cells(face: Face) -> Row:
    head, gaze = face.head, face.gaze
    return (
        face.id,
        face.status.value,
        *_rounded(1, *face.box),
        *_rounded(2, head.yaw_deg, head.pitch_deg, head.roll_deg),
        *([None] * 3 if head.lacks_depth else _rounded(4, *head.position_m)),
        *(_rounded(2, gaze.yaw_deg, gaze.pitch_deg, gaze.sd_deg) + _rounded(5, *gaze.vector) if gaze else [None] * 6),
        *_rounded(3, face.eye_open),
        *_rounded(6, face.contact_score),
        face.contact,
        *(_look_cells(face.look) if face.look else [None] * 9),
        head.facing,
    )


def _look_cells(look: Look) -> Row:
    return (
        *_rounded(1, *(look.screen_px or (None, None))),
        look.surface,
        *_rounded(4, *(look.point_m or (None, None)), look.sd_m),
        look.region,
        *_rounded(3, look.region_probability),
        look.aim,
    )


def _rounded(digits: int, *values: float | None) -> list[float | None]:
    return [None if value is None else round(value, digits) + 0.0 for value in values]
