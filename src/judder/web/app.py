"""The dashboard's server: its guard, its routes, and what it answers when something is wrong."""

import logging
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException

from judder.errors import InputError
from judder.live.store import Store
from judder.messages import Reader, Remedy
from judder.web.actions import action_routes
from judder.web.guard import refusal, token_for
from judder.web.outlook import Outlooks
from judder.web.pages import asset_routes, fleet_routes, waveform_routes
from judder.web.rendering import page, script_response

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MOST_BODY_BYTES = 1 << 14


def create_app(path: Path, token: str | None = None) -> FastAPI:
    outlooks = Outlooks(path)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(outlooks):
            yield

    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(GZipMiddleware, compresslevel=1)

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        length = request.headers.get("content-length", "" if request.method == "POST" else "0")
        too_long = None if length.isdecimal() and int(length) <= _MOST_BODY_BYTES else (413, "That is too long.")
        if refused := refusal(request.method, request.headers, token) or too_long:
            asking = {"WWW-Authenticate": 'Basic realm="Judder", charset="UTF-8"'} if refused[0] == 401 else {}
            return PlainTextResponse(refused[1], refused[0], _HEADERS | asking)
        response = await proceed(request)
        response.headers.update({name: value for name, value in _HEADERS.items() if name not in response.headers})
        return response

    @app.get("/scripts/{name}.js")
    def script(name: str, request: Request) -> Response:
        return script_response(name, compressed="gzip" in request.headers.get("accept-encoding", ""))

    for kind in (InputError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    for routes in (
        fleet_routes(path, outlooks),
        asset_routes(path, outlooks),
        waveform_routes(path),
        action_routes(path),
    ):
        app.include_router(routes)
    return app


def _problem(request: Request, error: Exception) -> Response:
    """A page with a way back for a reader, and plain text for a script."""
    if isinstance(error, HTTPException):
        code, message = error.status_code, error.detail
    elif isinstance(error, InputError):
        code, message = 503, error.message.worded(Reader.PAGE)
    else:
        code, message = 422, "That request is incomplete or too long."
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message, code, error.headers if isinstance(error, HTTPException) else None)
    home = "./" + "../" * (request.url.path.count("/") - 1)
    response = page("problem_page", (), title="Cannot be shown", message=message, home=home)
    response.status_code = code
    return response


@contextmanager
def serving(path: Path, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serve a store from a thread, and give its address. Port 0 takes any that is free."""
    token = token_for(host)
    with Store(path):
        app = create_app(path, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        problem = f"Cannot listen on {host}, port {port} ({error.strerror})."
        raise InputError(problem, Remedy("other_port")) from error
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    logging.getLogger("judder").info("The dashboard is at %s (Ctrl-C stops it).", address)
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
