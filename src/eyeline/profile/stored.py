"""The profile and its file. Version 2 added the calibration."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from eyeline.errors import InputError
from eyeline.files import AnyPath, drafted, opened_input, read_bytes
from eyeline.profile.names import profile_folder, profile_names, profile_path

if TYPE_CHECKING:
    from eyeline.profile.calibration import Calibration

FORMAT, FORMAT_VERSION = "eyeline-profile", 2
MAX_MEGABYTES = 20


@dataclass(frozen=True)
class Profile:
    """Angles are (yaw, pitch)."""

    gaze_offset_deg: tuple[float, float] | None  # what is measured while this person looks at the lens
    partner_deg: tuple[float, float] | None = None  # where they look in a call, without that offset
    calibration: "Calibration | None" = None

    def record(self) -> dict[str, Any]:
        return {**vars(self), "calibration": self.calibration and self.calibration.record()}

    def save(self, path: AnyPath) -> None:
        """To a file, or under a name."""
        with drafted(replaceable(path)) as draft:
            draft.write_text(json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **self.record()}) + "\n")

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        name, path = path, profile_path(path)
        if path != Path(name) and not path.exists():
            known = ", ".join(profile_names()) or "none yet"
            raise InputError(name, f"no such file, and no profile has that name; there are {known}")
        try:
            record = json.loads(read_bytes(path, MAX_MEGABYTES, "profile", is_text=True))
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"not a profile: {error}") from error
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise InputError(path, "not a profile; `eyeline calibrate` and `eyeline enrol` make one")
        if record.get("format_version") not in range(1, FORMAT_VERSION + 1):
            raise InputError(path, f"its format is version {record.get('format_version')}; upgrade eyeline to read it")
        calibration = None
        if record.get("calibration") is not None:
            from eyeline.profile.calibration import Calibration  # with pydantic, slow to import

            calibration = Calibration.from_record(record["calibration"], path)
        offset_deg = _angles(path, record, "gaze_offset_deg", may_lack=bool(calibration))
        return cls(offset_deg, _angles(path, record, "partner_deg", may_lack=True), calibration)

    @classmethod
    def at(cls, path: AnyPath) -> Self | None:
        """The profile that saving there would replace."""
        try:
            return cls.load(path) if profile_path(path).is_file() else None  # reading a pipe would wait for ever
        except InputError:
            return None


def replaceable(name: AnyPath) -> Path:
    """Where to save a profile. It may replace another, even a damaged one, but no other kind of file."""
    path = profile_path(name)
    if path.is_dir():
        raise InputError(path, "is a folder; give a file's name")
    if path.is_file() and path.parent != profile_folder():
        with opened_input(path) as file:
            text = file.read(MAX_MEGABYTES * 10**6).replace(b"\0", b"").strip()
        if FORMAT.encode() not in text and not f'{{"format": "{FORMAT}'.encode().startswith(text):
            raise InputError(path, "exists and is not a profile; choose another name")
    return path


def _angles(path: AnyPath, record: dict[str, Any], key: str, may_lack: bool) -> tuple[float, float] | None:
    match record.get(key):
        case None if may_lack:
            return None
        case [int() | float() as yaw_deg, int() | float() as pitch_deg] if abs(yaw_deg) <= 45 and abs(pitch_deg) <= 45:
            return float(yaw_deg), float(pitch_deg)
    raise InputError(path, f"`{key}` should be a yaw and a pitch, each within 45°")
