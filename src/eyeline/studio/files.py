"""The Files page: make a job, upload its files, watch it, and fetch its results."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from eyeline.errors import EyelineError
from eyeline.studio.jobs import Job, Order
from eyeline.studio.shared import save_upload

router = APIRouter(prefix="/api/jobs")
MAX_FILES = 20_000
SHOWN_RESULTS = 12


def _job(request: Request, key: str) -> Job:
    job: Job | None = request.app.state.jobs.get(key)
    if job is None:
        raise HTTPException(404, "there is no such job")
    return job


Found = Annotated[Job, Depends(_job)]


@router.get("")
def jobs(request: Request) -> list[dict[str, object]]:
    return [
        {
            "key": key,
            "kind": job.order.kind,
            "title": job.names[0] if len(job.names) == 1 else f"{len(job.names)} files",
            "state": job.state,
            "progress": job.progress,
            "problems": job.problems[:50],
            "pictures": [name for name, path in job.results.items() if path.parent.name == "pictures"][:SHOWN_RESULTS],
            "downloads": [name for name, path in job.results.items() if path.parent.name != "pictures"],
        }
        for key, job in reversed(list(request.app.state.jobs.items()))
    ]


@router.post("")
def add(request: Request, order: Order) -> str:
    return str(request.app.state.jobs.add(order))


@router.put("/{key}/files")
async def upload(request: Request, key: str, job: Found, name: str) -> None:
    if job.state != "uploading" or len(job.names) >= MAX_FILES:
        raise EyelineError(f"a job takes up to {MAX_FILES:,} files, before it starts")
    safe = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.+', "_", name)[-60:].lstrip(".") or "file")
    # Two folders may each have an IMG_0001.jpg.
    while (path := job.folder / "in" / safe).exists():
        safe = safe.with_stem(f"{safe.stem}-{len(job.names) + 1}")
    try:
        await save_upload(request, path)
    except ClientDisconnect:  # its tab was closed, so nothing will ever start it
        request.app.state.jobs.remove(key)
        raise
    job.names.append(safe.name)


@router.post("/{key}/start")
def start(request: Request, job: Found) -> None:
    request.app.state.jobs.start(job)


@router.delete("/{key}")
def remove(request: Request, key: str, _: Found) -> None:
    request.app.state.jobs.remove(key)


@router.get("/{key}/results/{name}")
def result(job: Found, name: str) -> FileResponse:
    if name not in job.results:
        raise HTTPException(404, "there is no such result")
    # Whatever a result holds, it runs nothing as the studio.
    return FileResponse(job.results[name], headers={"content-security-policy": "sandbox allow-downloads"})
