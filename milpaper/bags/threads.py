"""Sharing the cores between our threads and BLAS's, whose number is one setting for the whole process."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
T = TypeVar("T")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """The first caller to enter limits BLAS to one thread, and the last to leave lifts the limit.

    If each restored the value that it found, overlapping callers would leave BLAS on one thread permanently.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._limit = ExitStack()
        self._callers = 0
        self._threads = 1

    @contextmanager
    def __call__(self) -> Iterator[int]:
        """Keep BLAS on one thread, and yield the number that it had."""
        with self._lock:
            if self._callers == 0:
                allowed = [library["num_threads"] for library in _blas().info()]
                # Apple's Accelerate does not report its threads.
                self._threads = min(allowed) if allowed else cpu_count()
                self._limit.enter_context(_blas().limit(limits=1))
            self._callers += 1
        try:
            yield self._threads
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._limit.close()


serial_blas = _SerialBlas()


def in_threads(task: Callable[[Item], T], items: Sequence[Item], title: str | None = None) -> list[T]:
    """Use as many threads as BLAS may, each with a serial BLAS, so that the other work is parallel too.

    With a `title`, progress is shown.
    """
    with serial_blas() as threads, ThreadPoolExecutor(threads) as executor:
        contexts = [copy_context() for _ in items]  # so that errors in threads name options alike
        run = executor.map if min(threads, len(items)) > 1 else map
        results = run(lambda context, item: context.run(task, item), contexts, items)
        return list(tqdm(results, title, len(items), leave=False) if title else results)
