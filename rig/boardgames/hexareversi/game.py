"""HexaReversi as the command line knows it."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from rig.boardgames.game import Game
from rig.boardgames.hexareversi.board import PLACES, SIZE
from rig.boardgames.hexareversi.rules import STRATEGIES
from rig.boardgames.hexareversi.view import HexaView
from rig.boardgames.rules import EMPTY, OWNERS, Position
from rig.boardgames.sounds import A3, C5, C6, E4, E5, G5, GameSounds, beep
from rig.boardgames.view import View
from rig.errors import UsageError
from rig.sources import ASM

_LETTERS = str.maketrans(EMPTY + OWNERS, ".XY")
_CLAIM = (beep(C5, 2), beep(E5, 1), beep(G5, 1), beep(C6, 1))
_SOUNDS = GameSounds(
    claims=(_CLAIM, _CLAIM),
    refusal=(beep(A3, 15),),
    result=(beep(C5, 3), beep(E5, 3), beep(G5, 3), beep(C6, 6)),
    passing=(beep(E4, 4),),
)


class HexaReversi(Game):
    name = "hexareversi"
    source = ASM / "hexareversi" / "main.asm"
    levels = MappingProxyType({name: name for name in STRATEGIES} | {"hard": "t77"})
    default_level = "t77"

    def views(self, profile: str | None) -> Sequence[View]:
        if profile is not None and profile.strip().lower() != HexaView.name:
            raise UsageError(f"HexaReversi has no profile {profile!r}. Leave --profile out.")
        return [HexaView()]

    def view_from_json(self, saved: Mapping[str, object]) -> View:
        return HexaView.from_json(saved)

    def sounds(self, symbols: Mapping[str, int]) -> GameSounds | None:
        return _SOUNDS if {"fanfare_notes", "turn_stones"} <= symbols.keys() else None

    def preset(self, position: Position) -> Mapping[str, bytes]:
        if HexaView.rules.is_over(position):
            raise UsageError("That game of HexaReversi is over. Preset one with a move to make.")
        letters = dict(zip(PLACES.values(), position.cells.translate(_LETTERS), strict=True))
        span = range(SIZE + 1)
        return {
            "opening": "".join(letters.get((r, c), " ") for r in span for c in span).encode(),
            "opening_turn": OWNERS[position.turn].translate(_LETTERS).encode(),
            "opening_passes": bytes([position.passes]),
        }
