"""The sieve rules out only the letters that a search could not have found."""

import numpy as np

from rig.screen.layers import screen_of
from rig.screen.lettering.faces import faces_of
from rig.screen.lettering.ink import Ink
from rig.screen.lettering.sieve import Sieve
from tests.support.showing import drawn, fzx_font
from tests.vision import scenes

FACES = faces_of((fzx_font(),))


def test_a_letter_with_a_hole_and_five_stars_is_never_ruled_out():
    random = np.random.default_rng(0)
    for face in FACES * 3:
        letter = face.letters_for(random.choice(list("EMRWag48")))[0]
        ink = letter.ink.copy()
        paper = np.flatnonzero(~ink)
        ink.flat[random.choice(np.flatnonzero(ink))] = False
        ink.flat[random.choice(paper, min(len(paper), 5), replace=False)] = True
        x, y = (random.choice([0, 37, end]) for end in (256 - letter.width, 192 - len(ink)))
        sieve = Sieve(Ink(screen_of(drawn((x, y, ink)), None).bitmap))
        assert not sieve.rules_out(face, letter), (face.style, letter.character, x, y)


def test_a_heavy_letter_is_ruled_out_of_random_pixels():
    sieve = Sieve(Ink(screen_of(scenes.noise(np.random.default_rng(0)), None).bitmap))
    large = [face for face in FACES if face.style.across > 1]
    assert all(sieve.rules_out(face, face.letters_for("R")[0]) for face in large)
