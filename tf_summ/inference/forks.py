"""Runs TensorFlow's work in a fresh process, where this one cannot.

TensorFlow hangs in a process that was forked after it loaded, as its threads are gone.
"""

import functools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any

_forked_after_tensorflow = False


def tensorflow_is_unsafe() -> bool:
    return _forked_after_tensorflow


def in_fresh_process[T](function: Callable[..., T], *args: Any) -> T:
    helper = _helper()
    assert helper.stdin
    assert helper.stdout
    pickle.dump((function, args), helper.stdin)
    helper.stdin.flush()
    result, error = pickle.load(helper.stdout)
    if error:
        raise error
    return result


@functools.cache
def _helper() -> subprocess.Popen[bytes]:
    # Not multiprocessing, which forbids a pool's workers to have children.
    code = f"import sys; sys.path = {sys.path!r}; import {__name__} as m; m.serve()"
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code], **pipes)


def serve() -> None:
    """The fresh process's loop. It ends with its parent, which closes the pipe."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        try:
            function, args = pickle.load(requests)
            answer = function(*args), None
        except Exception as error:
            answer = None, error  # type: ignore[assignment]
        pickle.dump(answer, answers)
        answers.flush()


def _after_fork() -> None:
    global _forked_after_tensorflow
    _forked_after_tensorflow = "tensorflow" in sys.modules
    _helper.cache_clear()


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_after_fork)
