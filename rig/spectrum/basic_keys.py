"""The keys that type text into 48 BASIC, keywords and all."""

import re
from collections.abc import Iterator

from rig.errors import UsageError
from rig.spectrum.keys import Chord, Key, parse_key

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_DIGITS = "1234567890"
_EXTEND: Chord = (Key.CAPS, Key.SYMBOL)


def _legends(keys: str, words: str, *shifts: Key) -> dict[str, Chord]:
    """Map the legends on some keys to their chords.

    `words` are what the keys give, in order. Within a keyword, `_` stands for a space.
    """
    return {
        re.sub(r"(?<=.)_", " ", word): (*shifts, parse_key(key))
        for key, word in zip(keys, words.split(), strict=True)
    }


_STATEMENTS = _legends(
    _LETTERS,
    "NEW BORDER CONTINUE DIM REM FOR GO_TO GO_SUB INPUT LOAD LIST LET PAUSE NEXT POKE PRINT PLOT "
    "RUN SAVE RANDOMIZE IF CLS DRAW CLEAR RETURN COPY",
)
"""Keywords that take one key each, but only where a statement may begin."""
_SYMBOLS = _legends(
    _LETTERS + _DIGITS,
    "STOP * ? STEP >= TO THEN ^ AT - + = . , ; \" <= < NOT > OR / <> £ AND : ! @ # $ % & ' ( ) _",
    Key.SYMBOL,
)
_EXTENDED = _legends(
    _LETTERS,
    "READ BIN LPRINT DATA TAN SGN ABS SQR CODE VAL LEN USR PI INKEY$ PEEK TAB SIN INT RESTORE RND "
    "CHR$ LLIST COS EXP STR$ LN",
) | _legends(
    _LETTERS + _DIGITS,
    "~ BRIGHT PAPER \\ ATN { } CIRCLE IN VAL$ SCREEN$ ATTR INVERSE OVER OUT © ASN VERIFY | MERGE "
    "] FLASH ACS INK [ BEEP DEF_FN FN LINE OPEN_# CLOSE_# MOVE ERASE POINT CAT FORMAT",
    Key.SYMBOL,
)

_ANYWHERE: dict[str, tuple[Chord, ...]] = {
    **{legend: (chord,) for legend, chord in _SYMBOLS.items()},
    **{legend: (_EXTEND, chord) for legend, chord in _EXTENDED.items()},
    **{key.lower(): ((parse_key(key),),) for key in _LETTERS + _DIGITS},
    **{key: ((Key.CAPS, parse_key(key)),) for key in _LETTERS},
    " ": ((Key.SPACE,),),
    "\n": ((Key.ENTER,),),
    "↑": (_SYMBOLS["^"],),
}
_KEYWORDS = {word.replace(" ", ""): word for word in (*_STATEMENTS, *_ANYWHERE) if len(word) > 1}


def _spelling(keyword: str) -> str:
    """A pattern for a keyword as people write it, in which GOTO is GO TO."""
    before = r"(?<![A-Za-z])" if keyword[0].isalpha() else ""
    after = r"(?![A-Za-z])" if keyword[-1].isalpha() else ""
    return before + " ?".join(map(re.escape, keyword.split())) + after


_ANY_KEYWORD = "|".join(map(_spelling, sorted(_KEYWORDS.values(), key=len, reverse=True)))
_PIECE = re.compile(rf' *(?P<keyword>{_ANY_KEYWORD}) *|"[^"\n]*"?|.', re.DOTALL)


def plain_chords(text: str) -> list[Chord]:
    """The keys that type text letter by letter, as 128 BASIC, INPUT and other programs need."""
    for character in text:
        if character not in _ANYWHERE:
            raise UsageError(f"A Spectrum's keyboard cannot type {character!r}, in {text!r}.")
    return [chord for character in text for chord in _ANYWHERE[character]]


def basic_chords(text: str) -> list[Chord]:
    """The keys for 48 BASIC: keywords in capitals are typed as such, outside strings and REM."""
    return [chord for line in text.splitlines(keepends=True) for chord in _line(line)]


def chords_by_line(text: str, keywords: bool) -> list[tuple[str, list[Chord]]]:
    """Each line of a text, with the keys that type it: as BASIC, or else letter by letter."""
    lines = text.replace("\r\n", "\n").splitlines(keepends=True)
    return [(line, basic_chords(line) if keywords else plain_chords(line)) for line in lines]


def _line(line: str) -> Iterator[Chord]:
    at_statement = True
    for piece in _PIECE.finditer(line):
        keyword = _KEYWORDS[piece["keyword"].replace(" ", "")] if piece["keyword"] else None
        if at_statement and keyword in _STATEMENTS:
            yield _STATEMENTS[keyword]
            if keyword == "REM":
                yield from plain_chords(line[piece.end() :])
                return
        elif keyword in _ANYWHERE:
            yield from _ANYWHERE[keyword]
        elif at_statement and piece[0].strip()[:1].isalpha():
            raise UsageError(
                f"In 48 BASIC a statement begins with a keyword in capitals, and "
                f"{line[piece.start() :].strip()!r} does not. To type letters, say keywords=False."
            )
        elif not (at_statement and piece[0] == " "):
            yield from plain_chords(piece[0])
        # A line's number leaves the cursor at K.
        still_at_start = at_statement and piece[0] in _DIGITS + " "
        at_statement = still_at_start or piece[0] == ":" or keyword == "THEN"
