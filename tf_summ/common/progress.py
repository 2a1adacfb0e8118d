"""Progress lines for long jobs."""

import datetime
import logging
import time

log = logging.getLogger(__name__)


class Progress:
    """Logs how far a long job is, now and then."""

    def __init__(self, unit: str, total: int, interval_s: float = 10) -> None:
        self._unit = unit
        self._total = total
        self._interval_s = interval_s
        self._first: tuple[int, float] | None = None
        self._shown_at = 0.0

    def show(self, done: int, detail: str = "") -> None:
        now = time.monotonic()
        # The pace is taken from the first report on, as that one includes tracing.
        self._first = first_done, first_time = self._first or (done, now)
        if done < self._total and now - self._shown_at < self._interval_s:
            return
        self._shown_at = now
        parts = [f"{self._unit} {done:,}/{self._total:,}", detail]
        if first_done < done < self._total:
            left = (now - first_time) / (done - first_done) * (self._total - done)
            parts.append(f"{datetime.timedelta(seconds=round(left))} left")
        log.info("  ".join(filter(None, parts)))


def show_logs() -> None:
    """For Python callers: progress goes to standard error, unless they handle logs."""
    log = logging.getLogger("tf_summ")
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())
    if log.level == logging.NOTSET:
        log.setLevel(logging.INFO)
