"""The Live page: frames over a WebSocket, the choices, and the shutter."""

import asyncio
from contextlib import suppress

import cv2
import numpy as np
from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from PIL import Image
from pydantic import BaseModel, Field

from eyeline.display.overlay import annotate
from eyeline.media.frame import Frame
from eyeline.photo import data_url, file_bytes
from eyeline.pipelines.shutter import HOLD_S, Burst
from eyeline.profile import Profile
from eyeline.records import Observation
from eyeline.studio.engine import BROWSER, Choices, Engine, Moment
from eyeline.studio.shared import profile_file

router = APIRouter(prefix="/api/live")
MAX_WIDTH_PX = 1280


@router.get("")
def read(request: Request) -> dict[str, object]:
    engine: Engine = request.app.state.engine
    return {"cameras": list(engine.cameras()), "choices": engine.choices}


@router.patch("")
def choose(request: Request, changes: Choices) -> Choices:
    engine: Engine = request.app.state.engine
    if changes.profile:
        Profile.load(profile_file(changes.profile))
    engine.choose(engine.choices.model_copy(update=changes.model_dump(exclude_unset=True)))
    return engine.choices


@router.delete("/activity")
def cancel(request: Request) -> None:
    request.app.state.engine.begin(None)


class Group(BaseModel):
    people: int = Field(1, ge=1, le=200)


@router.post("/shutter")
def shutter(request: Request, group: Group) -> None:
    request.app.state.engine.begin(_Shutter(group.people))


@router.get("/shutter")
def shot(request: Request) -> object:
    return request.app.state.engine.activity_state.get("_photo")


class _Shutter:
    """The photo goes to the page, and is stored only if the user saves it there."""

    def __init__(self, people: int) -> None:
        self._burst = Burst(people, HOLD_S)
        self.state: dict[str, object] = {"kind": "shutter"}

    def update(self, frame: Frame, observation: Observation) -> bool:
        if taken := self._burst.update(frame, observation):
            self.state["_photo"] = data_url(Image.fromarray(taken.image), "JPEG", quality=95)
        return not taken


@router.websocket("/frames")
async def frames(socket: WebSocket) -> None:
    """The page asks for each frame by naming a view, and gets the newest, so a slow tab drops frames."""
    engine: Engine = socket.app.state.engine
    loop, news, asked = asyncio.get_running_loop(), asyncio.Event(), asyncio.Queue[str](2)

    def wake() -> None:
        with suppress(RuntimeError):  # the server has just stopped
            loop.call_soon_threadsafe(news.set)

    async def answer() -> None:
        shown = None
        while view := await asked.get():
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), 0.5 if shown else 0.1)
            news.clear()
            moment = engine.latest
            has_picture = moment is not None and moment is not shown and view != "none"
            await socket.send_json(_news(engine, moment) | {"has_picture": has_picture})
            if moment and has_picture:
                await socket.send_bytes(await run_in_threadpool(_picture, moment, view))
            shown = moment

    await socket.accept()
    answering = asyncio.create_task(answer())
    try:
        await run_in_threadpool(engine.join, wake)
        while (message := await socket.receive())["type"] != "websocket.disconnect":
            if message.get("bytes"):
                engine.send(message["bytes"])
            elif not asked.full():
                asked.put_nowait(message.get("text") or "none")
    finally:
        engine.leave(wake)
        answering.cancel()
        with suppress(asyncio.CancelledError, WebSocketDisconnect, RuntimeError):
            await answering


def _news(engine: Engine, moment: Moment | None) -> dict[str, object]:
    faces = moment.observation.faces if moment else ()
    return {
        "choices": engine.choices.model_dump(),
        "wants_frames": engine.choices.camera == BROWSER,
        "is_running": moment is not None,
        "error": engine.error,
        "rate_hz": round(engine.rate_hz),
        "faces": len(faces),
        "looking": sum(bool(face.contact) for face in faces),
        "activity": {key: value for key, value in engine.activity_state.items() if not key.startswith("_")},
    }


def _picture(moment: Moment, view: str) -> bytes:
    rgb, faces = moment.frame.picture.rgb(), moment.observation.faces
    if view == "compare":
        # The half of the picture that holds the face, in steps so that it does not drift.
        width = rgb.shape[1]
        middle = main.box.centre_px[0] if (main := moment.observation.main_face) else width / 2
        left = round(np.clip(4 * middle / width - 1, 0, 2)) * width // 4
        part = np.s_[:, left : left + width // 2] if width > len(rgb) else np.s_[:]
        rgb = np.hstack([rgb[part], moment.corrected[part]])
    else:
        annotate(rgb, faces)
    if (scale := MAX_WIDTH_PX / max(rgb.shape)) < 1:
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale)
    return file_bytes(Image.fromarray(rgb), "JPEG", quality=85)
