import numpy as np
import pytest

from rig.evidence.film.packing import HEIGHT, WIDTH, pack
from tests.support.films import unpack


def landscape(random):
    """Noise in which each row of cells has two shades."""
    ink = random.integers(1, 16, (90, 1)).repeat(8, axis=0)
    return (random.integers(0, 2, (720, 960)) * ink).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
def test_any_pictures_come_back_whole(seed):
    random, pictures = np.random.default_rng(seed), []
    picture = landscape(random)[:HEIGHT, :WIDTH]
    for _ in range(12):
        picture = np.roll(picture, seed % 2, axis=seed // 2)
        top, left, shades = random.integers((200, 280, 19)) + 1
        picture[top : top + 40, left : left + 40] = random.integers(0, shades, (40, 40))
        picture[left % 200 :, top:][:24, :24] = shades - 1
        pictures.append(picture)
    assert np.array_equal(unpack(*pack(pictures), 12), pictures)


@pytest.mark.parametrize(
    ("down", "across", "layout"), [(0, 0, "changes"), (3, 0, "lines"), (0, 3, "columns")]
)
def test_what_only_scrolls_is_stored_once(down, across, layout):
    whole = np.random.default_rng(1).integers(0, 2, (720, 960)).astype(np.uint8)
    pictures = [whole[n * down :, n * across :][:HEIGHT, :WIDTH] for n in range(30)]
    chosen, data = pack(pictures)
    assert chosen == layout
    assert np.array_equal(unpack(chosen, data, 30), pictures)
    assert len(data) < 2 * HEIGHT * WIDTH // 8
