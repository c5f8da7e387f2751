"""What is stored about one person, as a versioned JSON file. It holds no picture and no face template."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from eyeline.errors import InputError
from eyeline.files import AnyPath, drafted

FORMAT, FORMAT_VERSION = "eyeline-profile", 1
MAX_MEGABYTES = 20


@dataclass(frozen=True)
class Profile:
    """Angles are (yaw, pitch)."""

    gaze_offset_deg: tuple[float, float]  # what is measured while this person looks at the lens
    partner_deg: tuple[float, float] | None = None  # where they look in a call, without that offset

    def save(self, path: AnyPath) -> None:
        with drafted(Path(path)) as draft:
            draft.write_text(
                json.dumps({"format": FORMAT, "format_version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n"
            )

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        try:
            if Path(path).stat().st_size > MAX_MEGABYTES * 1e6:
                raise InputError(path, f"past the limit of {MAX_MEGABYTES} MB for a profile")
            record = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise InputError(path, error.strerror or str(error)) from error
        except (ValueError, RecursionError) as error:
            raise InputError(path, f"not a profile: {error}") from error
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise InputError(path, "not a profile; `eyeline enrol` makes one")
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(path, f"its format is version {record.get('format_version')}; upgrade eyeline to read it")
        has_partner = record.get("partner_deg") is not None
        return cls(
            _angles(path, record, "gaze_offset_deg"), _angles(path, record, "partner_deg") if has_partner else None
        )


def _angles(path: AnyPath, record: dict[str, Any], key: str) -> tuple[float, float]:
    match record.get(key):
        case [int() | float() as yaw_deg, int() | float() as pitch_deg] if abs(yaw_deg) <= 45 and abs(pitch_deg) <= 45:
            return float(yaw_deg), float(pitch_deg)
    raise InputError(path, f"`{key}` should be a yaw and a pitch, each within 45°")
