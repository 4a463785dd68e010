"""Finding a font for the names that users give things, in any script."""

from functools import lru_cache

from matplotlib import font_manager

FAMILY = "DejaVu Sans"
"""It comes with Matplotlib, and has the alphabets of Europe and the Middle East."""


@lru_cache(maxsize=64)
def font_for(characters: frozenset[str]) -> font_manager.FontEntry | None:
    """An installed font with all of these characters, if there is one."""
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != FAMILY, font.name)):
        is_plain = (font.weight, font.style) == (400, "normal") and "Last Resort" not in font.name
        if is_plain and all(map(font_manager.get_font(font.fname).get_char_index, map(ord, characters))):
            return font
    return None
