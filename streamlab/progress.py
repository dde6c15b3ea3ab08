"""Progress bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm.auto import tqdm

# Takes the label of the stage that begins, and the fraction of the work that is done.
type ProgressCallback = Callable[[str, float], None]


def make_progress_bar(items: Iterable[Any] | None, show: bool = True, **options: Any) -> tqdm:
    """Return a bar over `items` that is cleared when it closes."""
    # `disable=False` would override TQDM_DISABLE.
    return tqdm(items, **{"leave": False} | options | ({} if show else {"disable": True}))


@contextmanager
def show_progress(callback: ProgressCallback | None) -> Iterator[ProgressCallback]:
    """Yield `callback`, or for None one that draws a bar until the context ends."""
    if callback:
        yield callback
        return
    with make_progress_bar(None, total=1, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def update_bar(stage: str, fraction: float) -> None:
            bar.n = fraction
            bar.set_description(stage)

        yield update_bar
