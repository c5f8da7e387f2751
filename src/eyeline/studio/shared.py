"""What the pages' routes share: names in place of paths, and uploads."""

from pathlib import Path
from typing import Annotated

from fastapi import HTTPException, Request
from pydantic import AfterValidator

from eyeline.files import drafted
from eyeline.profile.names import NAME, profile_folder
from eyeline.studio.guard import MAX_UPLOAD_MEGABYTES


def _checked(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError("a name has up to 60 letters, digits, spaces and hyphens")
    return name


# A page names things, and never gives a path, so it cannot reach outside the studio's folder.
Named = Annotated[str, AfterValidator(_checked)]


def profile_file(name: str) -> Path:
    return profile_folder() / f"{name}.json"


async def save_upload(request: Request, path: Path, max_megabytes: float = MAX_UPLOAD_MEGABYTES) -> None:
    """Stream the body of a PUT to a file, which appears only when it is whole."""
    with drafted(path) as draft, draft.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
            if file.tell() > max_megabytes * 1e6:
                raise HTTPException(413, f"past the limit of {max_megabytes:,g} MB")
