"""Messages and progress. Both go to standard error, which leaves standard output to results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def say(text: str) -> None:
    """Print the text as it is: no markup and no wrapping. It appears above any progress bar."""
    print(text, file=sys.stderr, flush=True)


def counted(number: int, one: str, many: str | None = None) -> str:
    """Such as "1 frame" or "2,000 frames"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def progress(hidden: bool = False) -> "Progress":
    """A bar to use in a `with` block. It shows only on a terminal, and leaves nothing behind."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
    from rich.table import Column

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    return Progress(
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=40)),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )


@contextmanager
def steps() -> Iterator[Callable[[str, int, int], None]]:
    """A `report` for long work: a line as each step starts, and a bar for how much of it is done."""
    started = time.monotonic()
    with progress() as bar:
        task, current = bar.add_task(""), ""

        def report(step: str, done: int, total: int) -> None:
            nonlocal current
            if step != current:
                current = step
                bar.reset(task, description=step)
                say(f"{time.monotonic() - started:5.0f} s  {step}")
            bar.update(task, completed=done, total=total)

        yield report
