"""Literal rendering of users' text in figures, whatever characters it has."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

MAX_LENGTH = 48


def set_plain_text(texts: Text | Iterable[Text]) -> None:
    """Make these labels literal: `$` starts no formula, and no missing glyph warns.

    A character that the label's font lacks is taken from another installed font. One that no
    font has is rendered as □; the Noto fonts cover nearly all.
    """
    for text in [texts] if isinstance(texts, Text) else texts:
        font = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        missing = {c for c in text.get_text() if c != "\n" and not font.get_char_index(ord(c))}
        fallback_fonts = {c: _find_font_with(c) for c in sorted(missing)}
        rendered = "".join("□" if fallback_fonts.get(c) == "" else c for c in text.get_text())
        families = dict.fromkeys([*text.get_fontfamily(), *filter(None, fallback_fonts.values())])
        text.set(text=rendered, parse_math=False, usetex=False, fontfamily=list(families))


@functools.cache
def _find_font_with(character: str) -> str:
    return next(
        (name for name, codes in _load_font_charmaps().items() if ord(character) in codes), ""
    )


@functools.cache
def _load_font_charmaps() -> dict[str, set[int]]:
    """Return the code points of each installed upright font, except placeholder fonts."""
    return {
        font.name: set(font_manager.get_font(font.fname).get_charmap())
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and not font.name.startswith(("Last Resort", "cm", "STIXNonUnicode"))
    }


def truncate_label(*words: Any) -> str:
    """Return `words` on one line, truncated to `MAX_LENGTH` characters."""
    line = " ".join(" ".join(map(str, words)).split())
    return line if len(line) <= MAX_LENGTH else line[: MAX_LENGTH - 1] + "…"


def add_side_legend(ax: Axes, handles: Sequence[Artist], names: list[str], title: str = "") -> None:
    """Add a legend to the right of the axes."""
    position: dict[str, Any] = {"alignment": "left", "loc": "upper left", "bbox_to_anchor": (1, 1)}
    legend = ax.legend(handles, names, title=title, handlelength=1, frameon=False, **position)
    set_plain_text([legend.get_title(), *legend.get_texts()])


def label_rows(ax: Axes, names: list[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    # Tick labels are rewritten at every draw, which would undo `plain`, so these are annotations.
    ax.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    ax.spines["left"].set_visible(False)
    for row, name in enumerate(names):
        label = ax.annotate(name, (0, row), (-6, 0), ax.get_yaxis_transform(), "offset points")
        label.set(ha="right", va="center", fontsize="small")
        set_plain_text(label)
