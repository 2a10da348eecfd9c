"""Turns the text of one line of BASIC into the bytes that the ROM would keep."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rig.programs.basic_editor import Editor
from rig.programs.basic_names import NAME, Variables
from rig.spectrum.models import ZX48, roms_of

MOST_PROGRAM_BYTES = 41_000
"""What fits under RAMTOP, with a little to spare for running."""
SPECTRUM, PLAY = 0xA3, 0xA4
"""The 128's two keywords. On a 48K these codes are the last two user-defined graphics."""
_FIRST_KEYWORD, _KEYWORD_TABLE = 0xA5, slice(0x0096, 0x0205)
_BIN, _DEF_FN, _REM, _RANDOMIZE = 0xC4, 0xCE, 0xEA, 0xF9
_RND, _INKEY, _PI, _THEN = 0xA5, 0xA6, 0xA7, 0xCB
_OF_A_NUMBER = range(0xB2, _BIN)
"""The functions from SIN to NOT, which a sign may follow."""
_NUMBER = b"\x0e"
"""After a number's digits, this and five bytes hold the value that BASIC really uses."""
_FIRST_BLOCK, _FIRST_UDG = 0x80, 0x90
_HALF_BLOCKS = " '.:"
_OTHER_CHARACTERS = {
    **{block: _FIRST_BLOCK + code for code, block in enumerate("▝▘▀▗▐▚▜▖▞▌▛▄▟▙█", 1)},
    "£": 0x60,
    "©": 0x7F,
    "↑": 0x5E,
}
_CHARACTER = re.compile(r"\\\{[^}]*\}?|\\[ '.:]{2}|\\.?|.")
_STRING = re.compile(r'"(?:\\[ \'.:]{2}|\\[^"]|[^"])*"')
_DECIMAL = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BINARY = re.compile(r" *(0[xX][0-9a-fA-F]+|[01]*)")
_PARAMETERS = re.compile(r" *[A-Za-z] *\$? *\(([A-Za-z$, ]*)\)")
_FOLLOWS_A_VALUE = re.compile(r"(?i) *(?:$|[-+*/^↑=<>),;':]|(?:to|step|then|and|or)(?![a-z]))")


class BadLine(Exception):
    """The message says what is wrong with a line."""


class Token(NamedTuple):
    typed: bytes
    """Its bytes in the ROM's editor."""
    stored: bytes
    """Its bytes in the stored program."""
    keyword: int | None = None


def tokenise(text: str, variables: Variables | None = None) -> list[Token]:
    """The tokens of a line, less its number. Spaces count only in strings and after REM."""
    tokens: list[Token] = []
    size_bytes = counted = 0
    while text := text.lstrip(" "):
        size_bytes += sum(len(token.stored) for token in tokens[counted:])
        counted = len(tokens)
        check_size(size_bytes)
        # A digit that follows a letter is part of a variable's name.
        in_a_name = (
            bool(tokens) and tokens[-1].stored[-1:].isalnum() and len(tokens[-1].stored) == 1
        )
        keyword = _keyword_pattern().match(text)
        code = _keywords()[keyword[0].upper().replace(" ", "")] if keyword else None
        if name := _variable(text, code, tokens, variables or {}):
            tokens += map(_plain, name)
            text = text[len(name) :]
        elif keyword and code:
            tokens.append(Token(bytes([code]), bytes([code]), code))
            text = _after_keyword(code, text[keyword.end() :], tokens)
        elif text[0] == '"':
            if not (string := _STRING.match(text)):
                raise BadLine("a string has no closing quote")
            tokens.append(_plain(string[0]))
            text = text[string.end() :]
        elif not in_a_name and (number := _DECIMAL.match(text)):
            tokens.append(_number(number[0], number[0], number[0]))
            text = text[number.end() :]
        else:
            word = re.match(r"[A-Za-z]+", text) or _CHARACTER.match(text)
            assert word is not None
            tokens += [_plain(character) for character in _CHARACTER.findall(word[0])]
            text = text[word.end() :]
    return tokens


def check_size(size_bytes: int) -> None:
    if size_bytes > MOST_PROGRAM_BYTES:
        raise BadLine(f"the program passes {MOST_PROGRAM_BYTES:,} bytes, all that fits")


def _variable(text: str, keyword: int | None, before: list[Token], variables: Variables) -> str:
    """The name that the text begins with, if it is a variable's, though it may spell a keyword."""
    if not (word := NAME.match(text)) or _begins_a_statement(before):
        return ""
    name = word[0]
    if keyword in (PLAY, SPECTRUM):
        return name
    if name.lower() not in variables or _ends_a_value(before[-1]):
        return ""
    if keyword is None or name.upper() not in _keywords():
        return name
    if not (after := _FOLLOWS_A_VALUE.match(text, len(name))):
        return ""
    is_set = before[-1].keyword in map(_keywords().get, ("LET", "READ", "INPUT"))
    could_be_a_function = keyword in _OF_A_NUMBER and after[0].endswith(("+", "-"))
    if is_set or not (keyword in (_RND, _PI) or could_be_a_function):
        return name
    if (is_in_capitals := variables[name.lower()]) is None:
        raise BadLine(f"{name} may be the variable or the keyword. Write only keywords in capitals")
    return name if name.isupper() == is_in_capitals else ""


def _begins_a_statement(before: list[Token]) -> bool:
    return not before or before[-1].typed == b":" or before[-1].keyword == _THEN


def _ends_a_value(token: Token) -> bool:
    if token.keyword:
        return token.keyword in (_RND, _INKEY, _PI)
    return token.typed[-1:].isalnum() or token.typed[-1:] in (b")", b'"', b"$", b".")


def _after_keyword(code: int, text: str, tokens: list[Token]) -> str:
    """Add the tokens of whatever that keyword gives a special meaning to. Returns the rest."""
    if code == _REM:
        tokens.append(_plain(text.removeprefix(" ")))
        return ""
    if code == _BIN and (digits := _BINARY.match(text)):
        is_hex = digits[1][1:2] in ("x", "X")
        value = int(digits[1] or "0", 16 if is_hex else 2)
        # The ROM would not take hex, but never looks at the digits of a stored line.
        tokens.append(_number("0" if is_hex else digits[1], digits[1], str(min(value, 1 << 128))))
        return text[digits.end() :]
    if code == _DEF_FN and (head := _PARAMETERS.match(text)):
        typed = head[0].replace(" ", "").encode()
        # FN puts each argument's value in five bytes after the parameter's name.
        stored = re.sub(rb"(?<=[A-Za-z$])(?=[,)])", _NUMBER + bytes(5), typed)
        tokens.append(Token(typed, stored))
        return text[head.end() :]
    return text


def _plain(text: str) -> Token:
    codes = bytes(_codes(text))
    return Token(codes, codes)


def _codes(text: str) -> Iterator[int]:
    for written in _CHARACTER.findall(text):
        if written[0] == "\\":
            yield _escaped(written)
        elif " " <= written <= "~":
            yield ord(written)
        elif written in _OTHER_CHARACTERS:
            yield _OTHER_CHARACTERS[written]
        else:
            raise BadLine(f"a Spectrum has no character {written!r}")


def _escaped(written: str) -> int:
    name = written[1:]
    if name in ("\\", "@", "*"):
        return _OTHER_CHARACTERS["©"] if name == "*" else ord(name)
    if re.fullmatch("[a-uA-U]", name):
        return _FIRST_UDG + ord(name.lower()) - ord("a")
    if len(name) == 2 and name[0] != "{":
        left, right = map(_HALF_BLOCKS.index, name)
        return _FIRST_BLOCK | (left & 1) << 1 | (left & 2) << 2 | right & 1 | (right & 2) << 1
    if number := re.fullmatch(r"\{(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]{0,2}))\}", name):
        digits = number[number.lastindex or 0]
        if (code := int(digits, (16, 8, 10)[(number.lastindex or 0) - 1])) <= 0xFF:
            return code
    raise BadLine(f"{written:.20} is no escape. A backslash itself is written twice")


def _number(typed: str, stored: str, decimal: str) -> Token:
    return Token(typed.encode(), stored.encode() + _NUMBER + _five_bytes(decimal))


@lru_cache(maxsize=4096)
def _five_bytes(decimal: str) -> bytes:
    """The ROM works a number out digit by digit, and so makes .5 a little less than 1/2."""
    if decimal.isdigit() and len(decimal) <= 5 and int(decimal) <= 0xFFFF:
        return b"\0\0" + int(decimal).to_bytes(2, "little") + b"\0"
    check_size(len(decimal))
    if (value := Editor().value_of(decimal.encode())) is None:
        raise BadLine("a number is too big or too small for BASIC")
    return value


@cache
def _spellings() -> dict[str, int]:
    """Each keyword, as the ROM's own table spells it."""
    words = re.findall(rb"[\0-\x7f]*[\x80-\xff]", roms_of(ZX48)[0][_KEYWORD_TABLE])
    spelt = ["".join(chr(byte & 0x7F) for byte in word) for word in words]
    others = {"SPECTRUM": SPECTRUM, "PLAY": PLAY, "RANDOMISE": _RANDOMIZE}
    return {word: code for code, word in enumerate(spelt, _FIRST_KEYWORD)} | others


@cache
def _keywords() -> dict[str, int]:
    return {word.replace(" ", ""): code for word, code in _spellings().items()}


@cache
def _keyword_pattern() -> re.Pattern[str]:
    patterns = (
        " *".join(map(re.escape, word.split())) + ("(?![A-Z])" if word[-1].isalpha() else "")
        for word in sorted(_spellings(), key=len, reverse=True)
    )
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)
