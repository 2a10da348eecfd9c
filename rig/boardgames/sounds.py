"""The tunes that a game plays, and the notes that the rig's own games make theirs from."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from rig.spectrum.models import ZX48

A3, C4, E4, G4, C5, E5, G5, C6 = 220, 262, 329, 391, 521, 659, 781, 1052
"""The notes of asm/lib/sound.asm in Hz, as that routine really plays them."""


class Tone(NamedTuple):
    hz: float
    seconds: float


Tune: TypeAlias = tuple[Tone, ...]


@dataclass(frozen=True)
class GameSounds:
    """What a build plays on a 48K. An empty tune is an event that has no sound."""

    claims: tuple[Tune, Tune]
    """The tune that each side plays when it takes a cell."""
    refusal: Tune = ()
    result: Tune = ()
    passing: Tune = ()

    def sped_up(self, factor: float) -> "GameSounds":
        """The same sounds on a machine whose clock is faster by this factor."""

        def faster(tune: Tune) -> Tune:
            return tuple(Tone(tone.hz * factor, tone.seconds / factor) for tone in tune)

        claims = faster(self.claims[0]), faster(self.claims[1])
        return GameSounds(claims, *map(faster, (self.refusal, self.result, self.passing)))


def beep(hz: float, frames: int) -> Tone:
    return Tone(hz, frames * ZX48.frame_s)
