"""Join the pages' routes. An `EyelineError` in any of them reaches the page as its message."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from starlette.requests import ClientDisconnect

from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.profile import profile_names
from eyeline.studies.design import Study
from eyeline.studio import calibrate, dashboard, files, live, scene_store, scenes
from eyeline.studio import study as studies
from eyeline.studio.engine import Engine
from eyeline.studio.guard import MAX_UPLOAD_MEGABYTES, Guard
from eyeline.studio.jobs import Jobs

STATIC = Path(__file__).with_name("static")
SHARED_STYLE = Path(__file__).parents[1] / "reports" / "templates" / "page.css"


def create_app(source: AnyPath | int | None = None, db: str | None = None, study: AnyPath | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(engine), closing(Jobs()) as app.state.jobs:
            yield

    if study:
        Study.load(Path(study))  # a fault in it is told at once, in the terminal
    engine = Engine(source)
    # FastAPI's own documentation pages load scripts from elsewhere, and it reports to any collector that OTEL_* names.
    silent: TelemetryConfig = {"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry=silent)
    app.state.engine, app.state.db = engine, db
    app.state.studies = studies.Studies(study)
    app.add_middleware(Guard)
    for page in (live, calibrate, files, scenes, dashboard, studies):
        app.include_router(page.router)

    @app.exception_handler(EyelineError)
    @app.exception_handler(ClientDisconnect)
    def refused(_: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(OSError)
    def failed(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": error.strerror or str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}"}, 422)

    @app.get("/api/choices")
    def choices() -> dict[str, object]:
        return {
            "profiles": profile_names(),
            "scenes": scene_store.names(),
            "max_upload_megabytes": MAX_UPLOAD_MEGABYTES,
        }

    @app.get("/page.css")
    def style() -> FileResponse:
        return FileResponse(SHARED_STYLE)

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app
