"""Summaries on all cores: a process for each, since the rules are Python's work."""

import collections
import gc
import itertools
import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from typing import Any, Protocol

from tf_summ.common.errors import UserError
from tf_summ.inference.summarizer import Summarizer
from tf_summ.text.readable import Summary

GROUP = 32  # Texts that a worker gets at a time.
# Up to this many texts are done before other processes could have started.
FEW = 64
_MOST_WORKERS = 61  # Windows allows no more.


class HasText(Protocol):
    @property
    def text(self) -> str: ...


def cores() -> int:
    return os.process_cpu_count() or 1


def pool(summarizer: Summarizer, workers: int) -> Executor:
    """TensorFlow uses all cores by itself, so a model that needs it gets one thread."""
    if workers == 1 or not summarizer.is_light:
        return ThreadPoolExecutor(1)
    spawn = multiprocessing.get_context("spawn")
    workers = min(workers, _MOST_WORKERS) if os.name == "nt" else workers
    return ProcessPoolExecutor(workers, spawn, _start_worker)


def explain(summarizer: Summarizer, texts: list[str], **limits: Any) -> list[Summary]:
    return list(summarizer.explain(texts, **limits))


def in_order[Item: HasText](
    summarizer: Summarizer, items: Iterable[Item], workers: int, live: bool
) -> Iterator[tuple[Item, Summary]]:
    """Each item with its summary. Only a few groups are held at a time.

    A `live` source, such as a pipe, may pause; what came before is then not held back.
    """
    waiting: collections.deque[tuple[list[Item], Future[list[Summary]]]]
    waiting, count = collections.deque(), 0

    def finished(most_left: int) -> Iterator[tuple[Item, Summary]]:
        while len(waiting) > most_left:
            group, future = waiting.popleft()
            yield from zip(group, future.result(), strict=True)

    executor = None  # Even an idle pool starts a process, so it waits until needed.
    try:
        for group in (_as_they_come if live else _in_groups)(items):
            texts, count = [item.text for item in group], count + len(group)
            if count <= FEW:
                yield from zip(group, summarizer.explain(texts), strict=True)
            elif group:
                executor = executor or pool(summarizer, workers)
                waiting.append((group, executor.submit(explain, summarizer, texts)))
            yield from finished(2 * workers if group else 0)
        yield from finished(0)
    except BrokenExecutor as error:
        raise UserError(
            "A worker was killed, perhaps for lack of memory; give fewer --workers."
        ) from error
    finally:
        if executor:
            executor.shutdown(cancel_futures=True)


def _in_groups[Item: HasText](items: Iterable[Item]) -> Iterator[list[Item]]:
    items = iter(items)
    return iter(lambda: list(itertools.islice(items, GROUP)), [])


def _as_they_come[Item: HasText](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Groups of what has arrived, and an empty one before each wait or error."""
    arrived: queue.Queue[Item | BaseException] = queue.Queue(4 * GROUP)

    def read() -> None:
        try:
            for item in items:
                arrived.put(item)
            arrived.put(StopIteration())
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        if arrived.empty():
            yield []
        group = [arrived.get() for _ in range(min(max(1, arrived.qsize()), GROUP))]
        yield [item for item in group if not isinstance(item, BaseException)]
        if isinstance(end := group[-1], BaseException):
            yield []
            if isinstance(end, StopIteration):
                return
            raise end


def _start_worker() -> None:
    """Leaves Ctrl-C to the parent, and ends when that does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # The rules make many small objects, and few cycles.

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
