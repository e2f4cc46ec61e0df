"""``serve``: deciding where to listen, and running the server."""

import ipaddress
import os
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.line.audit import AuditLog
from mmdefect.line.inspector import Inspector
from mmdefect.progress import logger

TOKEN_VARIABLE, SHORTEST_TOKEN = "MMDEFECT_TOKEN", 16


def serve(
    bundle: StrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    log: StrPath | None = None,
    engine: str = "auto",
    max_megabytes: float = 128,
    max_queue: int = 64,
) -> None:
    """Answer ``POST /inspect`` until interrupted.

    Args:
        token: What clients must send as ``Authorization: Bearer TOKEN``; by default ``MMDEFECT_TOKEN``. Any
            address but loopback needs one.
        max_megabytes: The largest body.
        max_queue: The most requests that may be uploading, waiting or being judged.
    """
    try:
        import uvicorn

        from mmdefect.line.server import create_app
    except ModuleNotFoundError as error:
        raise InputError(f"Serving needs {error.name}. Install mmdefect with the extra `serve`.") from error
    token = token or os.environ.get(TOKEN_VARIABLE) or None
    if token and not (len(token) >= SHORTEST_TOKEN and token.isascii()):
        raise InputError(
            f"{TOKEN_VARIABLE} must have at least {SHORTEST_TOKEN} characters, all of them ASCII."
        )
    if not (0 < max_megabytes <= 2047 and max_queue >= 1 and 0 <= port < 2**16):
        raise InputError(
            "--max-megabytes must be up to 2047, --max-queue at least 1, and --port up to 65535."
        )
    inspector = Inspector(bundle, engine=engine, hashes=log is not None)
    for crowded in (False, True):  # compile now, not during the first request
        inspector.engine.run(np.zeros(inspector.bundle.manifest.usual_input, np.uint8), crowded=crowded)

    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port, guarded=bool(token)))
        audit = stack.enter_context(closing(AuditLog(Path(log), inspector.bundle))) if log else None
        app = create_app(inspector, audit, token, int(max_megabytes * 2**20), max_queue)
        address = f"[{host}]" if ":" in host else host
        logger.info(
            "Serving with %s at http://%s:%d", inspector.engine.name, address, listener.getsockname()[1]
        )
        uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False)).run([listener])


def _listen(host: str, port: int, *, guarded: bool) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not guarded and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(f"Other machines can reach {host}. Set {TOKEN_VARIABLE} to a secret first.")
        # asyncio turns off Nagle's delay only if the socket names its protocol, which create_server's does not.
        return socket.socket(family, kind, protocol, socket.create_server(address, family=family).detach())
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another --host or --port."
        ) from error
