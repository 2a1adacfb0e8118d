"""Binds the address, starts the workers and runs the server."""

import ipaddress
import logging
import socket
from concurrent.futures import Executor

import uvicorn

from tf_summ.common.errors import UserError
from tf_summ.inference import workers
from tf_summ.inference.summarizer import Summarizer
from tf_summ.serving import app

log = logging.getLogger(__name__)

# Past this many connections it answers 503, so that its memory is bounded.
MAX_CONNECTIONS = 256


def serve(summarizer: Summarizer, host: str, port: int, count: int) -> None:
    """Until it is interrupted. Port 0 takes any free one."""

    def new_pool() -> Executor:
        pool = workers.pool(summarizer, count)
        for _ in range(count):  # So that the first request finds them loaded.
            pool.submit(workers.explain, summarizer, ["The server has started."])
        return pool

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}:{port} ({error}); change --host or --port."
        ) from error
    # asyncio sets this only on sockets that it made; answers would else wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()[:2]
    name = f"[{address}]" if family == socket.AF_INET6 else address
    is_local = ipaddress.ip_address(address).is_loopback
    if not is_local:
        log.warning(
            "The server asks for no password; anyone who can reach it may use it."
        )
    hosts = [host, name, "localhost"] if is_local else ["*"]
    application = app.make(summarizer, new_pool, hosts)
    config = uvicorn.Config(
        application,
        log_level="error",
        access_log=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,  # Or a stalled client would keep it running.
    )
    log.info("Listening on http://%s:%d/ (the API is at /docs).", name, port)
    try:
        uvicorn.Server(config).run([listener])
    finally:
        application.state.pool.shutdown(cancel_futures=True)
