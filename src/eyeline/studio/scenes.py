"""The Scenes page: templates, named scenes, their photos, and the plan of one that is being edited."""

import threading
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from PIL import Image

from eyeline.errors import EyelineError, InputError
from eyeline.photo import file_bytes
from eyeline.pipelines.scenes import draw_scene
from eyeline.scene import TEMPLATES, Scene
from eyeline.studio import scene_store as store
from eyeline.studio.shared import save_upload

MAX_PHOTO_MEGABYTES = 600

router = APIRouter(prefix="/api/scenes")
_writing = threading.Lock()  # so that two tabs cannot both find a name free

Record = dict[str, Any]


@router.get("")
def listing() -> dict[str, list[str]]:
    return {"templates": list(TEMPLATES), "saved": store.names()}


@router.get("/templates/{name}")
def template(name: str) -> Record:
    return {"scene": Scene.template(name).record()}


@router.get("/saved/{name}")
def load(name: str) -> Record:
    return {"revision": store.revision(name), "scene": store.record_of(Scene.load(_existing(name)))}


@router.get("/saved/{name}/file")
def download(name: str) -> FileResponse:
    return FileResponse(_existing(name), media_type="application/toml", filename=f"{name}.toml")


@router.put("/saved/{name}")
def save(name: str, scene: Annotated[Record, Body()], replaces: Annotated[str | None, Body()] = None) -> Record:
    """A file gives way only to a page that names its revision. Any other learns it, to ask the user."""
    checked = _checked(scene)
    with _writing:
        if (found := store.revision(name)) not in (None, replaces):
            return {"saved": False, "revision": found}
        store.save(name, checked)
        return {"saved": True, "revision": store.revision(name), "path": str(store.path_of(name))}


@router.delete("/saved/{name}")
def delete(name: str) -> Record:
    with _writing:
        store.delete(name)
    return {}


@router.post("/plan")
def plan(scene: Annotated[Record, Body()]) -> dict[str, str]:
    png = file_bytes(Image.fromarray(draw_scene(_checked(scene))), "PNG", compress_level=1)
    return {"png": b64encode(png).decode()}


@router.put("/photos")
async def add_photo(name: str, request: Request) -> dict[str, str]:
    with TemporaryDirectory() as scratch:
        await save_upload(request, path := Path(scratch, "photo"), MAX_PHOTO_MEGABYTES)
        try:
            return {"picture": await run_in_threadpool(store.add_photo, path)}
        except InputError as error:
            raise InputError(name, error.cause) from error


@router.get("/photo")
def photo(picture: str) -> Response:
    path = store.folder() / picture
    if "\0" in picture or not (path.resolve().is_relative_to(store.folder().resolve()) and path.is_file()):
        raise HTTPException(404, "that photo is not in the scenes' folder")
    if store.OUR_PHOTO.fullmatch(path.name):
        return FileResponse(path)
    return Response(store.as_jpeg(path), media_type="image/jpeg")  # a browser cannot show all that eyeline reads


def _existing(name: str) -> Path:
    if not (path := store.path_of(name)).is_file():
        raise HTTPException(404, f"there is no scene named {name!r}")
    return path


def _checked(record: Record) -> Scene:
    try:
        return Scene.from_record(record)
    except InputError as error:
        raise EyelineError(error.cause) from error
