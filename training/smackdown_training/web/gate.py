"""Which requests the server takes: small ones, from its own page."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST = 4096  # bytes, of the body and of the query

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


class Gate:
    """Another Host may be another site's name that has been pointed at this machine. The port may
    be any, since a tunnel may lead here from a different one."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._run = secrets.token_hex(8)  # by which an open page knows that we were restarted

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        unread = [await _whole_body(receive)]

        async def receive_again() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"], headers["Cache-Control"] = _POLICY, "no-store"
                headers["X-Content-Type-Options"], headers["Smackdown-Run"] = "nosniff", self._run
            await send(message)

        app = _refusal(scope, unread[0]) or self._app
        return await app(scope, receive_again, send_guarded)


async def _whole_body(receive: Receive) -> bytes:
    """It stops reading once the body is over the limit."""
    body, more = b"", True
    while more and len(body) <= MAX_REQUEST:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    return body


def _refusal(scope: Scope, body: bytes) -> JSONResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OUR_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}"):
        return JSONResponse({"error": "this server answers only its own page, at 127.0.0.1"}, 403)
    from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if from_elsewhere and scope["path"].startswith("/api/"):
        return JSONResponse({"error": "this server answers only its own page"}, 403)
    if max(len(body), len(scope["query_string"])) > MAX_REQUEST:
        return JSONResponse({"error": f"a request may have at most {MAX_REQUEST:,} bytes"}, 413)
    return None
