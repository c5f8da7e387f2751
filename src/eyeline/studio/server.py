"""Serve the studio on loopback."""

import mimetypes
import socket
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.studio.app import create_app
from eyeline.studio.guard import MAX_MESSAGE_MEGABYTES

PORT = 8717


def serve(
    source: AnyPath | int | None = None,
    *,
    port: int = PORT,
    db: str | None = None,
    study: AnyPath | None = None,
    browser: bool = True,
    stop: threading.Event | None = None,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Run until `stop` is set. `source` adds a stream or a video to the cameras, and port 0 takes any that is free.

    `study` is the folder of a study to open.
    """
    stop, app = stop or threading.Event(), create_app(source, db, study)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules then do not load
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise EyelineError(f"port {port} is taken or not allowed; choose another with --port") from error
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            proxy_headers=False,
            ws_max_size=MAX_MESSAGE_MEGABYTES * 10**6,
            ws_per_message_deflate=False,  # the frames are JPEG already
            timeout_graceful_shutdown=2,
        )
    )
    # On a thread of its own, the server leaves the signals to the caller.
    with listener, ThreadPoolExecutor(1, "eyeline-studio") as pool:
        running, url = pool.submit(server.run, [listener]), f"http://127.0.0.1:{listener.getsockname()[1]}/"
        url += "#study" if study else ""
        try:
            on_ready(url)
            if browser:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            while not running.done() and not stop.wait(0.1):
                pass
        finally:
            server.should_exit = True
        running.result()
