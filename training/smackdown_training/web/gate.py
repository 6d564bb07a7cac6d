"""Which requests the server takes: small ones, from its own page."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST = 4096  # bytes, of the body and of the query

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class Gate:
    """A Host other than ours may be another site's name that has been pointed at this machine."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        names = ("127.0.0.1", "localhost")
        self._app = app
        self._hosts = {f"{name}:{port}" for name in names} | (set(names) if port == 80 else set())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"], headers["Cache-Control"] = _POLICY, "no-store"
                headers["X-Content-Type-Options"] = "nosniff"
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, length = headers.get("host"), headers.get("content-length", "0")
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "this server answers only its own page, at 127.0.0.1"
        if from_elsewhere and scope["path"].startswith("/api/"):
            return 403, "this server answers only its own page"
        small = (
            length.isdecimal() and max(int(length[:9]), len(scope["query_string"])) <= MAX_REQUEST
        )
        if not small or "transfer-encoding" in headers:
            return 413, f"a request must state its size, and be at most {MAX_REQUEST:,} bytes"
        return None
