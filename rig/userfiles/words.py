"""Matches a word that a user typed with the words that would do."""

import re
import string
from collections.abc import Iterable
from difflib import get_close_matches

from rig.errors import UsageError

_LONGEST_QUOTE = 60
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def quoted(word: object) -> str:
    """A user's word as it may stand in a one-line message."""
    text = str(word)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def folded(word: str) -> str:
    """The form in which words are compared: `Stop-Bits` is `stop_bits`."""
    return word.strip().casefold().replace("-", "_")


def matching(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` spells, exactly if there is one."""
    matches = [choice for choice in choices if folded(choice) == folded(word)]
    return word if word in matches else next(iter(matches), None)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a slip for."""
    by_form = {folded(choice): choice for choice in choices}
    close = get_close_matches(folded(word)[:_LONGEST_QUOTE], by_form, n=1)
    return by_form[close[0]] if close else None


def advice(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    guess = nearest(word, choices)
    hint = f"Did you mean {guess}? " if guess else ""
    return f"{hint}Choose from {', '.join(choices)}."


def unknown(what: str, word: str, choices: Iterable[str]) -> str:
    return f"There is no {what} {quoted(word)}. {advice(word, choices)}"


def choose(what: str, word: str, choices: Iterable[str]) -> str:
    """The choice that `word` spells, in any case."""
    choices = list(choices)
    if (match := matching(word, choices)) is None:
        raise UsageError(unknown(what, word, choices))
    return match


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that XML cannot hold."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def escape_markdown(text: str) -> str:
    """Escape text for Markdown, which takes any punctuation as itself after a backslash."""
    one_line = printable(" ".join(text.split()))
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", one_line)
