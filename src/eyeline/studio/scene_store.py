"""The named scenes in the user's folder, and their photos."""

import re
import time
from hashlib import sha256
from pathlib import Path
from typing import Any

from PIL import Image

from eyeline.errors import EyelineError, InputError
from eyeline.files import drafted, home, read_text
from eyeline.photo import file_bytes, read_rgb
from eyeline.profile.names import NAME
from eyeline.scene import Scene
from eyeline.scene.layout import MAX_MEGABYTES

# Only photos that the studio named are ever removed. One that is in no scene yet may be in a page that is still open.
OUR_PHOTO, UNSAVED_KEPT_S = re.compile(r"photo-[0-9a-f]{16}\.jpg"), 7 * 24 * 3600
MAX_JPEG_SIDE_PX = 65_000


def folder() -> Path:
    return (home() / "scenes").absolute()


def names() -> list[str]:
    return sorted((path.stem for path in folder().glob("*.toml") if NAME.fullmatch(path.stem)), key=str.casefold)


def path_of(name: str) -> Path:
    if not NAME.fullmatch(name):
        raise EyelineError("a scene's name is up to 60 letters and digits, with spaces or hyphens between them")
    return folder() / f"{name}.toml"


def revision(name: str) -> str | None:
    """Changes whenever the file does."""
    path = path_of(name)
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def record_of(scene: Scene) -> dict[str, Any]:
    """As the page holds it: a picture in the folder goes by its name there."""
    record = scene.record()
    for surface in record["surface"]:
        if "picture" in surface and Path(surface["picture"]).is_relative_to(folder()):
            surface["picture"] = Path(surface["picture"]).relative_to(folder()).as_posix()
    return record


def save(name: str, scene: Scene) -> None:
    record, path = scene.record(), path_of(name)
    for surface in record["surface"]:
        if "picture" in surface:
            surface["picture"] = folder() / surface["picture"]
    before = _photos_in(path)
    Scene.from_record(record).save(path)
    for photo in folder().glob("photo-*.jpg"):
        if photo.name in before:
            photo.touch()  # Undo may yet bring it back
    _sweep(set())


def delete(name: str) -> None:
    before = _photos_in(path_of(name))
    path_of(name).unlink(missing_ok=True)
    _sweep(before)


def as_jpeg(path: Path) -> bytes:
    """Upright, as eyeline reads it, and without the place and time that a phone writes into it."""
    image = Image.fromarray(read_rgb(path))
    if max(image.size) > MAX_JPEG_SIDE_PX:
        raise InputError(path.name, f"past the limit of {MAX_JPEG_SIDE_PX} pixels a side")
    return file_bytes(image, "JPEG", quality=92)


def add_photo(path: Path) -> str:
    jpeg = as_jpeg(path)
    name = f"photo-{sha256(jpeg).hexdigest()[:16]}.jpg"
    with drafted(folder() / name) as draft:
        draft.write_bytes(jpeg)
    return name


def _photos_in(path: Path) -> set[str]:
    """By its text, so that a file with a mistake in it keeps its photos."""
    try:
        return set(OUR_PHOTO.findall(read_text(path, MAX_MEGABYTES, "scene")))
    except InputError:
        return set()


def _sweep(released: set[str]) -> None:
    used = set().union(*map(_photos_in, folder().glob("*.toml")))
    for path in folder().glob("photo-*.jpg"):
        is_stale = path.name in released or time.time() - path.stat().st_mtime > UNSAVED_KEPT_S
        if is_stale and OUR_PHOTO.fullmatch(path.name) and path.name not in used:
            path.unlink(missing_ok=True)
