"""Find installed fonts for the characters that matplotlib's own font lacks."""

from collections.abc import Iterator
from functools import partial

from matplotlib import font_manager

from automl.errors import attempt

BASE = "DejaVu Sans"
ADVICE = (
    "Install a font that has them. For Japanese that is Noto Sans CJK JP: "
    "`apt install fonts-noto-cjk` on Debian or Ubuntu."
)
# Chinese and Korean fonts also hold most kanji, but in shapes that look wrong in Japanese.
_PREFERRED = ("Noto Sans CJK JP", "Noto Sans JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPA")
_REGULAR = 400


def fonts_for(text: str) -> tuple[list[str], str]:
    """The families that together draw the text, and the characters that none has."""
    families = [BASE]
    wanted = {character for character in text if not character.isascii()}
    missing = _lacking(font_manager.findfont(BASE), wanted) if wanted else wanted
    for font in _candidates() if missing else ():
        if (left := _lacking(font.fname, missing)) != missing:
            families.append(font.name)
            missing = left
        if not missing:
            break
    return families, "".join(sorted(missing))


def _lacking(path: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # Removed or damaged since matplotlib listed it.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}


def _candidates() -> Iterator[font_manager.FontEntry]:
    manager = font_manager.fontManager
    listed = list(manager.ttflist)
    yield from _best_first(listed)
    # matplotlib lists the fonts once, and never notices one that is installed later.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in listed}):
        attempt(partial(manager.addfont, path))
    yield from _best_first(manager.ttflist[len(listed) :])


def _best_first(fonts: list[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    def place(font: font_manager.FontEntry) -> tuple[bool, bool, str]:
        return not font.name.startswith(_PREFERRED), font.weight != _REGULAR, font.name

    # A "last resort" font claims every character, and draws boxes.
    real = (f for f in fonts if f.style == "normal" and "lastresort" not in _squeezed(f.name))
    return sorted(real, key=place)


def _squeezed(name: str) -> str:
    return name.replace(" ", "").casefold()
