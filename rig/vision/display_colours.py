"""The colours in which a Screen is shown to a person. Grey is unknown: no Spectrum has it."""

from typing import TypeAlias

from rig.screen.screen import Cell, Colour

Rgb: TypeAlias = tuple[int, int, int]

_UNKNOWN_PAPER = (96, 96, 96)
_UNKNOWN_ON_LIGHT, _UNKNOWN_ON_DARK = (72, 72, 72), (160, 160, 160)


def paper_rgb(colour: Colour | None, bright: bool | None = False) -> Rgb:
    if colour is None:
        return _UNKNOWN_PAPER
    red, green, blue = ((255 if bright else 200) * bool(colour & bit) for bit in (2, 4, 1))
    return red, green, blue


def ink_rgb(cell: Cell) -> Rgb:
    if cell.ink is not None:
        return paper_rgb(cell.ink, cell.bright)
    light = cell.paper is not None and cell.paper >= Colour.GREEN
    return _UNKNOWN_ON_LIGHT if light else _UNKNOWN_ON_DARK
