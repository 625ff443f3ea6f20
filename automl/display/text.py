"""Keep users' text as text in a terminal, Markdown, LaTeX and a spreadsheet."""

import re

import pandas as pd
import wcwidth

LONGEST_NAME = 30
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# An underscore between letters or digits is never emphasis.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {
        mark: f"\\text{name}{{}}"
        for mark, name in zip(
            "\\~^<>|",
            ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"),
            strict=True,
        )
    }
)
_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"
# A signed amount, or a dash for "none", holds nothing that a spreadsheet could run.
_HARMLESS = r"\s*[+\-][$€£¥]?[0-9.,' ]*([eE][+\-]?[0-9]+)?%?\s*"


def plain(value: object) -> str:
    """One line, with nothing that a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(value))


def short(name: object, most: int = LONGEST_NAME) -> str:
    """A name on one line. A long one loses its middle, as names often differ at the end."""
    line = plain(name)
    width = wcwidth.width(line)
    if width <= most:
        return line
    head, tail = wcwidth.clip(line, 0, most // 2), wcwidth.clip(line, width - most // 2 + 1, width)
    return f"{head.rstrip()}…{tail.lstrip()}"


def markdown(value: object) -> str:
    return _MARKDOWN.sub(lambda found: f"\\{found[0]}", plain(value)).translate(_HTML)


def latex(value: object) -> str:
    return plain(value).translate(_LATEX)


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each name and cell that a spreadsheet would run as a formula."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    return safe.set_axis(_defused(pd.Series(frame.columns)).tolist(), axis=1)


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    risky = text.str.match(_FORMULA, na=False)
    if not risky.any():
        return cells
    text = text.where(cells.notna())  # pandas 2 spells a gap as the word "nan".
    return text.mask(risky & ~text.str.fullmatch(_HARMLESS, na=False), "'" + text)
