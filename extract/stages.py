"""Runs functions in stages, so that a batch of pages completes one stage before it starts the next.

The code and weights of all stages together exceed the CPU caches, while those of one stage fit. A batch therefore takes
less time per page than single pages do, with identical results.
"""

from collections.abc import Callable, Generator, Iterable
from functools import update_wrapper

# A computation that yields between its stages and returns an R.
type Stages[R] = Generator[None, None, R]


class StagedFunction[**P, R]:
    """A decorator for a generator function of `Stages`. A call runs all stages; `iter_stages` returns the generator."""

    def __init__(self, iter_stages: Callable[P, Stages[R]]) -> None:
        self.iter_stages = iter_stages
        update_wrapper(self, iter_stages)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return run_batch([self.iter_stages(*args, **kwargs)])[0]


def run_batch[R](computations: Iterable[Stages[R]]) -> list[R]:
    """Advance `computations` in turn, one stage at a time, and return their results in order.

    An exception aborts the batch. To fail alone, a computation must catch its own exceptions.
    """
    running = dict(enumerate(computations))
    results: dict[int, R] = {}
    while running:
        for index, computation in list(running.items()):
            try:
                next(computation)
            except StopIteration as stop:
                results[index] = stop.value
                del running[index]
    return [results[index] for index in range(len(results))]
