"""Which of two labels says yes, where their words tell. Labels come in lower case."""

import re

from automl.reading.cells import TRUTHS

_MORE_PAIRS = """
    0/1 -1/1 -1/+1 -/+ negative/positive neg/pos negativ/positiv negativo/positivo absent/present
    nein/ja nee/ja nej/ja nei/ja n/j non/oui no/si no/sí no/sì não/sim nao/sim nie/tak ne/ano
    nem/igen ei/kyllä hayır/evet tidak/ya нет/да ні/так 否/是 아니오/예 아니요/예
    falsch/wahr faux/vrai falso/verdadero falso/verdadeiro falso/vero
    benign/malignant ham/spam normal/abnormal normal/anomaly ok/ng
    陰性/陽性 阴性/阳性 無し/有り 偽/真 良性/悪性 正常/異常 しない/する ×/○
"""
_PAIRS = {*TRUTHS, *(tuple(pair.split("/")) for pair in _MORE_PAIRS.split())}
_DENIAL = re.compile(
    r"(?<![^\W_])(?:no|not|non|none|never|without|nicht|keine?|ohne|pas|sans|não|не)(?![^\W_])"
    r"(?!\.? ?\d)|n['’]t\b|(?:なし|無し|ない|せず|以外)$"
)
_DENYING_PREFIX = re.compile(r"(?:no|not|non|un|in|im|ir|il|dis|非|不|未|無)[\W_]?")


def is_known_pair(labels: set[str]) -> bool:
    """Whether the labels are a no and a yes, or the two sexes' initials."""
    return labels in ({"f", "m"}, *map(set, _PAIRS))


def positive_of(first: str, second: str) -> int | None:
    """The position of the label that affirms what the other denies, if one does."""
    for denies in (_is_the_no_of, _is_the_opposite_of, _alone_denies):
        if denies(first, second) != denies(second, first):
            return int(denies(first, second))
    return None


def _is_the_no_of(label: str, other: str) -> bool:
    """As nein is of ja, and churn_no of churn_yes."""
    stems = [end for end in range(len(label)) if label[:end] == other[:end]]
    # After a stem, a letter or a digit is a mere name: type_f and type_t, group 0 and group 1.
    return any(
        (label[stem:], other[stem:]) in _PAIRS
        and (not stem or not re.fullmatch("[ -~]", other[stem:]))
        for stem in stems
    )


def _is_the_opposite_of(label: str, other: str) -> bool:
    """As nonfraud is of fraud."""
    return label.endswith(other) and bool(_DENYING_PREFIX.fullmatch(label.removesuffix(other)))


def _alone_denies(label: str, other: str) -> bool:
    """As "did not survive" does beside "survived"."""
    return bool(_DENIAL.search(label)) and not _DENIAL.search(other)
