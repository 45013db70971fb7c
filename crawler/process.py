"""Process-wide settings for the command line, crawls and workers. The Python API never applies them."""

import gc
import os
import sys

# Imports and pages allocate many objects but few cycles. At a threshold of 700, garbage collection took 6% of a crawl.
_GC_ALLOCATION_THRESHOLD = 50_000
# A parameter of glibc's `mallopt`, and its value: above the arrays of a usual page.
_M_MMAP_THRESHOLD, _MMAP_THRESHOLD_BYTES = -3, 2**20


def configure_process() -> None:
    """Limit OpenBLAS to one thread and raise the garbage collection threshold. Call before importing NumPy."""
    # Per-page arrays are small, so one BLAS thread per core only adds start-up time. Parallelism uses processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD)


def release_free_memory() -> None:
    """Return free heap memory to the operating system, and keep later large arrays out of the heap.

    By default glibc raises its mmap threshold to 32 MB, so the arrays of consecutive large pages fragment the heap.
    """
    if sys.platform == "linux":
        import ctypes

        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _MMAP_THRESHOLD_BYTES)
        libc.malloc_trim(0)
