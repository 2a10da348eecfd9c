"""The paper's size, and the two ways in which its pixels are laid out in arrays.

By line is 192 x 256. By cell is 64 x 768: a cell's pixels run down a column, and cells are counted
along the rows. Arithmetic on all the cells at once is several times quicker that way round.
"""

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

ROWS = 24
COLUMNS = 32
CELL = 8
WIDTH = COLUMNS * CELL
HEIGHT = ROWS * CELL
CELLS = ROWS * COLUMNS
CELL_PIXELS = CELL * CELL

Flags: TypeAlias = NDArray[np.bool_]
Cells: TypeAlias = NDArray[np.intp]
"""Cells by number, counted along the rows."""
Region: TypeAlias = tuple[int, int, int, int]
"""Row, column, rows and columns."""
WHOLE_SCREEN: Region = (0, 0, ROWS, COLUMNS)

_Value = TypeVar("_Value", bound=np.generic)


def by_cell(lines: NDArray[_Value]) -> NDArray[_Value]:
    return lines.reshape(ROWS, CELL, COLUMNS, CELL).transpose(1, 3, 0, 2).reshape(-1, CELLS)


def by_line(cells: NDArray[_Value]) -> NDArray[_Value]:
    return cells.reshape(CELL, CELL, ROWS, COLUMNS).transpose(2, 0, 3, 1).reshape(HEIGHT, WIDTH)


def cell_lines(cells: NDArray[_Value]) -> NDArray[_Value]:
    """Part the 64 pixels of each cell into lines: 8 lines x 8 pixels x cells."""
    return cells.reshape(*cells.shape[:-2], CELL, CELL, cells.shape[-1])


def rows_of(cells: str) -> tuple[str, ...]:
    """Cut one character for each cell into a layer of a Screen."""
    return tuple(cells[start : start + COLUMNS] for start in range(0, CELLS, COLUMNS))


def cells_with(pixels: Flags) -> Flags:
    """The 24 x 32 cells, flagged where they hold any of these 192 x 256 pixels."""
    return np.asarray(pixels.reshape(ROWS, CELL, COLUMNS, CELL).any(axis=(1, 3)))


def count_by_cell(pixels: Flags) -> NDArray[np.uint8]:
    """How many of these pixels each cell holds. They are lines of 256, in whole rows of cells."""
    by_row = pixels.view(np.uint8).reshape(-1, CELL, WIDTH).sum(axis=1, dtype=np.uint8)
    return np.asarray(by_row.reshape(-1, COLUMNS, CELL).sum(axis=2, dtype=np.uint8))


def pixels_in(cells: Flags) -> Flags:
    """The lines of 256 pixels, flagged where they lie in one of these cells."""
    return cells.reshape(-1, COLUMNS).repeat(CELL, axis=0).repeat(CELL, axis=1)


def is_on_screen(region: object) -> bool:
    match region:
        case [int(row), int(column), int(rows), int(columns)]:
            return 0 <= row < row + rows <= ROWS and 0 <= column < column + columns <= COLUMNS
    return False


def cells_of(region: Region) -> Flags:
    """The 24 x 32 cells, flagged where they lie in the region."""
    row, column, rows, columns = region
    cells = np.zeros((ROWS, COLUMNS), np.bool_)
    cells[row : row + rows, column : column + columns] = True
    return cells
