"""Measuring, wrapping and shortening text."""

import re
import unicodedata
from functools import cache

from matplotlib import font_manager

FONT = "DejaVu Sans"  # It comes with matplotlib, so layouts are the same everywhere.
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Microsoft YaHei"),
    *("Malgun Gothic", "Hiragino Sans", "Arial Unicode MS"),
)
BOLD_WIDTH = 1.15


@cache
def font_families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [FONT, *(name for name in CJK_FONTS if name in installed), "sans-serif"]


@cache
def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.15
    font = font_manager.get_font(font_manager.findfont(FONT))
    if not font.get_char_index(ord(character)):
        return 1.15
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


def width_of(text: str, size: float) -> float:
    """In points."""
    return size * sum(map(_ems, text))


def wrapped(text: str, width: float, size: float, overhang: float = 0) -> list[str]:
    """Lines of `width` points. A word is broken only if it passes that by more than `overhang`."""
    lines = [""]
    # A comparison or an "or" stays with what follows it.
    for word in re.findall(r"(?:(?:[<>!]?=|[<>≤≥]|or(?: \d+)?|(?:not )?in) )?\S+ *", text):
        if lines[-1] and width_of(lines[-1] + word.rstrip(), size) > width:
            lines.append("")
        for character in word:
            if character != " " and width_of(lines[-1] + character, size) > width + overhang:
                lines.append("")
            lines[-1] += character
    return [line.rstrip() for line in lines]
