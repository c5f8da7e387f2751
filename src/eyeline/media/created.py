"""When a video was recorded, if its container says."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av

# A recorder without a clock writes the start of an epoch.
_EARLIEST_YEAR = 1990


def created_at(video: Path) -> datetime | None:
    if video.is_file():  # a pipe cannot be read twice
        with suppress(av.FFmpegError, KeyError, ValueError), av.open(video, "r") as container:
            created = datetime.fromisoformat(container.metadata["creation_time"])
            if created.year >= _EARLIEST_YEAR:
                return created if created.tzinfo else created.replace(tzinfo=UTC)
    return None
