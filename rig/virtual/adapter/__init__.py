"""The adapter at the far end: a twin of its firmware, and what its pins are wired to."""

from rig.virtual.adapter.board import Board
from rig.virtual.adapter.key_decoders import UNO_KEY_MAPS, UnoKeyMap
from rig.virtual.adapter.twin import Twin
from rig.virtual.adapter.wiring import Miswiring, VirtualAdapter
from rig.wires.adapter import Interface

__all__ = ["UNO_KEY_MAPS", "Board", "Miswiring", "VirtualAdapter", "make_adapter"]

_WELL_WIRED = Miswiring()


def make_adapter(
    interface: Interface = Interface.MT8808,
    *,
    relay: bool = False,
    seed: int = 0,
    key_faults: float = 0.0,
    miswiring: Miswiring = _WELL_WIRED,
    board: Board | None = None,
    uno_key_map: UnoKeyMap = UNO_KEY_MAPS["built-in"],
) -> VirtualAdapter:
    """Wire up an adapter: `board`, or else a twin of the firmware.

    `key_faults` is the chance that the twin loses or doubles a press.
    """
    if board is not None and key_faults:
        raise ValueError("Only the twin can lose or double a press.")
    board = board or Twin(key_faults, seed)
    return VirtualAdapter(board, interface, relay, miswiring, uno_key_map)
