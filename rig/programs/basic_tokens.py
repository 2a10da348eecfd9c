"""Turns the text of one line of BASIC into the bytes that the ROM keeps, as zmakebas does."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rig.spectrum.models import ZX48, roms_of

SPECTRUM, PLAY = 0xA3, 0xA4
"""The 128's two keywords. On a 48K these codes are the last two user-defined graphics."""
_FIRST_KEYWORD, _KEYWORD_TABLE = 0xA5, slice(0x0096, 0x0205)
_BIN, _DEF_FN, _REM, _RANDOMIZE = 0xC4, 0xCE, 0xEA, 0xF9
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


class BadLine(Exception):
    """The message says what is wrong with a line."""


class Token(NamedTuple):
    typed: bytes
    """Its bytes in the ROM's editor."""
    stored: bytes
    """Its bytes in the stored program."""
    keyword: int | None = None


def tokenise(text: str) -> list[Token]:
    """The tokens of a line, less its number. Spaces count only in strings and after REM."""
    tokens: list[Token] = []
    while text := text.lstrip(" "):
        # A digit that follows a letter is part of a variable's name.
        in_a_name = (
            bool(tokens) and tokens[-1].stored[-1:].isalnum() and len(tokens[-1].stored) == 1
        )
        if keyword := _keyword_pattern().match(text):
            code = _keywords()[keyword[0].upper().replace(" ", "")]
            tokens.append(Token(bytes([code]), bytes([code]), code))
            text = _after_keyword(code, text[keyword.end() :], tokens)
        elif text[0] == '"':
            if not (string := _STRING.match(text)):
                raise BadLine("a string has no closing quote")
            tokens.append(_plain(string[0]))
            text = text[string.end() :]
        elif not in_a_name and (number := _DECIMAL.match(text)):
            tokens.append(_number(number[0], number[0], float(number[0])))
            text = text[number.end() :]
        else:
            word = re.match(r"[A-Za-z]+", text) or _CHARACTER.match(text)
            assert word is not None
            tokens += [_plain(character) for character in _CHARACTER.findall(word[0])]
            text = text[word.end() :]
    return tokens


def _after_keyword(code: int, text: str, tokens: list[Token]) -> str:
    """Add the tokens of whatever that keyword gives a special meaning to. Returns the rest."""
    if code == _REM:
        tokens.append(_plain(text.removeprefix(" ")))
        return ""
    if code == _BIN and (digits := _BINARY.match(text)):
        is_hex = digits[1][1:2] in ("x", "X")
        value = int(digits[1] or "0", 16 if is_hex else 2)
        # The ROM would not take hex, but never looks at the digits of a stored line.
        tokens.append(_number("0" if is_hex else digits[1], digits[1], min(value, 1 << 128)))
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


def _number(typed: str, stored: str, value: float) -> Token:
    return Token(typed.encode(), stored.encode() + _NUMBER + _five_bytes(value))


def _five_bytes(value: float) -> bytes:
    if value >= 2.0**127 * (1 - 2.0**-33):
        raise BadLine("a number is too big for BASIC")
    if value == int(value) <= 0xFFFF:
        return b"\0\0" + int(value).to_bytes(2, "little") + b"\0"
    fraction, exponent = math.frexp(value)
    mantissa = int(fraction * 2**32 + 0.5)
    exponent += mantissa >> 32
    if exponent < -127:
        return bytes(5)
    return bytes([0x80 + exponent]) + (mantissa & 0x7FFF_FFFF).to_bytes(4)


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
        " *".join(map(re.escape, word.split())) + "(?![A-Z])" * word[-1].isalpha()
        for word in sorted(_spellings(), key=len, reverse=True)
    )
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)
