"""Suggests what an unknown word was meant to be."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher


def suggestion(word: str, choices: list[str], otherwise: str = "") -> str:
    """Returns the remedy for a word that is not one of `choices`.

    That is the choice that it is a likely slip for, or else `otherwise` followed by all of them.
    """
    if meant := likely_meant(word, choices):
        return f"did you mean {meant}?"
    return f"{otherwise}use one of: {', '.join(choices)}"


def likely_meant(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that a word is a likely slip for, if there is one."""
    scores = {choice: _slip_score(_letters(word), _letters(choice)) for choice in choices}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())


def _slip_score(typed: str, meant: str) -> float:
    """Returns how alike two words are, or 0 if one is not a likely slip for the other.

    Sharing letters is not enough, or `end` would be taken for `blend`: people rarely get a word's
    first letter wrong, unless the rest is right.
    """
    likeness = SequenceMatcher(None, typed, meant).ratio()
    stem = next(n for n in range(len(typed), -1, -1) if meant.startswith(typed[:n]))
    is_misspelt = likeness >= (0.75 if stem else 0.8) and abs(len(typed) - len(meant)) <= 2
    is_shuffled = sorted(typed) == sorted(meant)
    is_cut_short = stem == len(typed) >= 3 or stem == len(typed) - 1 >= 5
    return likeness if is_misspelt or is_shuffled or is_cut_short else 0
