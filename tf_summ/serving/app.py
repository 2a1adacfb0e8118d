"""The server's routes. Nothing here keeps or logs a text."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tf_summ.common.errors import UserError
from tf_summ.inference import rows, workers
from tf_summ.inference.summarizer import Summarizer
from tf_summ.serving import schemas

MAX_BYTES = 8 * 2**20  # Of a request. The longest text fits, in any encoding of JSON.
STATIC = Path(__file__).with_name("static")
_TOO_LARGE = f"The request is over {MAX_BYTES:,} bytes; send fewer or shorter texts."
_HOW_TO_ASK = 'Send {"texts": ["..."]} with Content-Type: application/json.'


def make(
    summarizer: Summarizer, new_pool: Callable[[], Executor], hosts: list[str]
) -> FastAPI:
    """`hosts` are the names that it answers to, or "*"."""
    app = FastAPI(title="tf_summ", summary="News summaries.", redoc_url=None)
    app.state.pool = new_pool()
    app.add_middleware(_SizeLimit)
    # Without this, any web page could reach a loopback server by rebinding its name.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    app.mount("/static", StaticFiles(directory=STATIC))
    config = summarizer.run.config
    errors: dict[int | str, Any] = {n: {"model": schemas.Error} for n in (413, 422)}

    @app.post("/summarize", response_model=schemas.Answer, responses=errors)
    async def summarize(request: schemas.Request) -> Response:
        """Gives a summary for each text, in order."""
        texts, pool = request.texts, app.state.pool
        limits = request.model_dump(exclude={"texts"})
        try:
            summarizer.check(texts, **limits)
            jobs = [
                pool.submit(_rows, summarizer, texts[i : i + workers.GROUP], i, limits)
                for i in range(0, len(texts), workers.GROUP)
            ]
            parts = await asyncio.gather(*map(asyncio.wrap_future, jobs))
        except UserError as error:
            raise HTTPException(422, str(error).replace("--", "")) from None
        except BrokenExecutor:
            if app.state.pool is pool:
                app.state.pool = new_pool()
            raise HTTPException(503, "A worker was killed; try again.") from None
        body = '{"summaries": [' + ", ".join(parts) + "]}"
        return Response(body, media_type="application/json")

    @app.get("/health")
    async def health() -> schemas.Health:
        return schemas.Health(status="ok", model=config.model, extracts=config.extracts)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        policy = {"Content-Security-Policy": "default-src 'self'"}
        return FileResponse(STATIC / "index.html", headers=policy)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Any, error: RequestValidationError) -> Response:
        # FastAPI's own answer would send the whole input back.
        first = error.errors()[0]
        keys = () if first["type"] == "json_invalid" else first["loc"][1:]
        place = ".".join(map(str, keys)) or "The body"
        detail = f"{place}: {first['msg']}. {_HOW_TO_ASK}"
        body = json.dumps({"detail": detail[-300:]})
        return Response(body, 422, media_type="application/json")

    return app


def _rows(summarizer: Summarizer, texts: list[str], start: int, limits: Any) -> str:
    """As JSON, which the worker has more time to write than the server has."""
    found = zip(summarizer.explain(texts, **limits), texts, strict=True)
    return ", ".join(
        json.dumps(rows.as_row(summary, text, None, number))
        for number, (summary, text) in enumerate(found, start + 1)
    )


class _SizeLimit:
    """Refuses a large request by its header, or else as soon as it grows too large."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        stated = scope["type"] == "http" and Headers(scope=scope).get("content-length")
        if int(stated or 0) > MAX_BYTES:
            await JSONResponse({"detail": _TOO_LARGE}, 413)(scope, receive, send)
        else:
            await self._app(scope, limited, send)
