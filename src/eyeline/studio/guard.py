"""Only the studio's own pages may talk to it. Any website can make a browser call loopback."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOSTS = ("127.0.0.1", "localhost")
MAX_UPLOAD_MEGABYTES, MAX_MESSAGE_MEGABYTES = 20_000, 8
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        is_upload = scope.get("method") == "PUT" and "json" not in headers.get("content-type", "")
        megabytes = MAX_UPLOAD_MEGABYTES if is_upload else MAX_MESSAGE_MEGABYTES
        too_large = HTTPException(413, f"past the limit of {megabytes:,} MB")

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > megabytes * 1e6:
                raise too_large
            return message

        async def adding_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if not _is_own(scope, headers):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await JSONResponse({"detail": "only the studio's own pages may call it"}, 403)(scope, receive, send)
        if int(headers.get("content-length", 0)) > megabytes * 1e6:
            return await JSONResponse({"detail": too_large.detail}, 413)(scope, receive, send)
        return await self._app(scope, counting, adding_headers)


def _is_own(scope: Scope, headers: Headers) -> bool:
    """A foreign name that resolves to loopback shows in the Host, and a foreign page in the other two."""
    host = headers.get("host", "").lower()
    is_visit = scope.get("method") == "GET" and scope["path"] == "/"  # a link from anywhere may open the studio
    return (
        host.partition(":")[0] in HOSTS
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (is_visit or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
    )
