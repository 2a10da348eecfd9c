"""Which pictures from noisy video could be of the reference's frames."""

from types import SimpleNamespace

import numpy as np
import pytest

from rig.bench.reference.running import Drawn
from rig.evidence.settled import SettledScreen
from rig.screen.screen import Colour
from rig.spectrum.cells import COLUMNS, HEIGHT, ROWS, WIDTH
from rig.spectrum.display import BORDER_PX
from rig.testing.matching import Matcher, Picture, VideoTraits


def paper_with(colour, lines, columns):
    paper = np.full((HEIGHT, WIDTH), Colour.YELLOW, np.uint8)
    paper[80 : 80 + lines, 80 : 80 + columns] = colour
    return paper


def is_found_wrong(drawn, seen, noisy):
    frame = Drawn((np.pad(drawn, BORDER_PX),), np.zeros((ROWS, COLUMNS), bool))
    reference = SimpleNamespace(
        pictures=lambda first, last: [frame] * (last + 1 - first), has_reset_by=lambda _: False
    )
    matcher = Matcher(reference, VideoTraits(noisy, exact=False), lost=())
    screen = SettledScreen(np.uint16(1) << np.pad(seen, 1)[None])
    for number in range(10, 20):
        matcher.add(Picture(screen, number, number - 2, number + 2))
    return matcher.misfit is not None


@pytest.mark.parametrize(
    ("drawn", "seen", "noisy", "is_wrong"),
    [
        ((Colour.RED, 3, 1), (Colour.BLUE, 3, 1), True, False),
        ((Colour.RED, 3, 1), (Colour.BLUE, 3, 1), False, True),
        ((Colour.RED, 3, 3), (Colour.BLUE, 3, 3), True, True),
        ((Colour.RED, 3, 1), (Colour.RED, 0, 0), True, True),
        ((Colour.RED, 0, 0), (Colour.RED, 3, 1), True, True),
    ],
    ids=["recoloured", "on digital video", "larger", "gone", "new"],
)
def test_only_the_colour_of_a_small_mark_is_put_down_to_noise(drawn, seen, noisy, is_wrong):
    assert is_found_wrong(paper_with(*drawn), paper_with(*seen), noisy) == is_wrong
