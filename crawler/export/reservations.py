"""The count of pages with an opt-out, for the summary of an output."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from _byline.crawler.terminal import print_stderr


@dataclass(slots=True)
class ReservationCounter:
    page_count: int = 0
    counts_by_name: Counter[str] = field(default_factory=Counter)

    def add_page(self, opt_outs: Sequence[str]) -> None:
        if opt_outs:
            self.page_count += 1
            self.counts_by_name.update(opt_outs)

    def print_summary(self) -> None:
        if self.page_count:
            counts = ", ".join(f"{name} {count:,}" for name, count in sorted(self.counts_by_name.items()))
            print_stderr(
                f"Pages with reserved rights: {self.page_count:,} ({counts}). To omit them, use --exclude-opt-out any."
            )
