"""The HTTP interface of an inspector."""

import asyncio
import hmac
import secrets
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import prometheus_client as prometheus
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from mmdefect.errors import InputError
from mmdefect.line.audit import AuditLog
from mmdefect.line.engines import CORES
from mmdefect.line.inspector import Inspection, Inspector
from mmdefect.line.rules import VERDICTS, Verdict
from mmdefect.pages.html import jpeg_uri, render
from mmdefect.pages.pixels import resized
from mmdefect.version import __version__

UPLOAD_SECONDS = 60
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_STATUSES = {
    401: "The token is missing or wrong.",
    403: "A web page from elsewhere sent the request.",
    408: f"The body did not arrive within {UPLOAD_SECONDS} seconds.",
    413: "The body is over the server's limit (--max-megabytes).",
    422: "The image cannot be read or judged.",
    503: "Too many requests are waiting (--max-queue). Try again.",
    507: "The audit log cannot be written. Free some space on its disk.",
}


class Detection(BaseModel):
    """One defect."""

    name: str = Field(alias="class", description="The defect's class.")
    score: float = Field(description="From 0 to 1.")
    box: list[float] = Field(description="x1, y1, x2, y2 in the image's pixels.")


class Answer(BaseModel):
    """The verdict on one image. Every refusal has this form too, with the verdict `error`."""

    file: str | None = Field(description="The request's `name`.")
    verdict: Verdict = Field(description="`pass`, `review`, `fail` or `error`.")
    detections: list[Detection] = Field(description="The defects that the verdict rests on.")
    error: str | None = Field(description="Why the image was not judged.")
    doubt: str | None = Field(description="Why the frame cannot pass, whatever was found in it.")
    picture: str | None = Field(None, description="With `preview`: the image as a JPEG in a data URI.")
    size: list[int] | None = Field(None, description="With `preview`: the image's width and height.")


def _refusal(status: int) -> HTTPException:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
    return HTTPException(status, _STATUSES[status], headers)


def _admit(request: Request, token: str | None) -> None:
    """Refuse a client without the token or, if there is none, a browser that another site is steering."""
    if token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            raise _refusal(401)
        return
    own = f"http://{request.url.netloc}"
    local = request.url.hostname in (*_LOOPBACK_NAMES, request.scope["server"][0])
    if not local or request.headers.get("origin", own) != own:
        raise _refusal(403)


async def _body(request: Request, limit: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise _refusal(413)
    body = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise _refusal(413)
    except (TimeoutError, ClientDisconnect):
        raise _refusal(408) from None
    return bytes(body)


def _page(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(f"line/templates/{template}", nonce=secrets.token_urlsafe(), **values))


def create_app(
    inspector: Inspector, audit: AuditLog | None, token: str | None, max_bytes: int, max_queue: int
) -> FastAPI:
    """Return the application. Its documentation page is our own, since FastAPI's loads scripts from the web."""
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(title="mmdefect", version=__version__, docs_url=None, redoc_url=None, telemetry=silent)
    pool, queued, bundle = ThreadPoolExecutor(CORES), 0, inspector.bundle

    registry = prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    prometheus.Info("mmdefect_bundle", "What is being served", registry=registry).info({"id": bundle.id})
    verdicts = prometheus.Counter("mmdefect_verdicts", "Images judged", ["verdict"], registry=registry)
    refusals = prometheus.Counter("mmdefect_refusals", "Requests refused", ["status"], registry=registry)
    buckets = [0.001 * 2**power for power in range(15)]
    seconds = prometheus.Histogram(
        "mmdefect_seconds", "From body to verdict", registry=registry, buckets=buckets
    )
    prometheus.Gauge("mmdefect_queue", "Requests in hand", registry=registry).set_function(lambda: queued)
    for verdict in VERDICTS:
        verdicts.labels(verdict)

    def judge(body: bytes, name: str | None, preview: bool) -> Response:
        answer = inspector.inspect(body, pixels=preview, crowded=queued > 1)
        content = answer.to_json() | {"file": name}
        if answer.pixels is not None:
            shown = resized(answer.pixels, min(1600, max(answer.pixels.shape)))
            content |= {"picture": jpeg_uri(shown, max_bytes=2_000_000), "size": answer.pixels.shape[1::-1]}
        if audit:
            try:
                audit.append(answer, file=name)
            except InputError as error:
                raise _refusal(507) from error
        verdicts.labels(answer.verdict).inc()
        return JSONResponse(content, 422 if answer.error else 200)

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> Response:
        refusals.labels(error.status_code).inc()
        content = Inspection(request.query_params.get("name"), "error", error=error.detail).to_json()
        return JSONResponse(content, error.status_code, error.headers)

    image = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

    @app.post(
        "/inspect",
        response_model=Answer,
        response_description="The image was judged.",
        responses={status: {"model": Answer, "description": text} for status, text in _STATUSES.items()},
        openapi_extra={"requestBody": {"required": True, "content": image}},
    )
    async def inspect(
        request: Request,
        name: Annotated[str | None, Query(description="Returned and logged as `file`.")] = None,
        preview: Annotated[str | None, Query(description="`true` adds `picture` and `size`.")] = None,
    ) -> Response:
        """Judge the image file that is the request's body."""
        nonlocal queued
        _admit(request, token)
        if queued >= max_queue:
            raise _refusal(503)
        queued += 1
        try:
            body = await _body(request, max_bytes)
            with seconds.time():
                return await asyncio.wrap_future(pool.submit(judge, body, name, preview == "true"))
        finally:
            queued -= 1

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Say which bundle is loaded. It needs no token."""
        return {"status": "ok", "bundle": bundle.id, "thresholds": bundle.rules_id}

    @app.get("/metrics", response_class=Response)
    async def metrics(request: Request) -> Response:
        """Give counts and times in Prometheus' format."""
        _admit(request, token)
        return Response(prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return _page("inspect.html", bundle=bundle.id, guarded=bool(token))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return _page("api.html", api=app.openapi())

    return app
