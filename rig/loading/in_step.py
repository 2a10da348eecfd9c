"""The parts of a plan that start the program at START_T of a frame which the adapter knows.

The receiver locks on to the interrupt, to the T-state, and waits for the adapter to press ENTER in
one frame. It then wastes just so much time that its last opcode ends in the next frame, at START_T.
asm/receiver/step.asm is its side of this.
"""

from dataclasses import replace
from enum import Enum, auto
from itertools import combinations_with_replacement

from rig.loading.packets import Packet
from rig.loading.plan import packet
from rig.loading.receiver import Receiver, byte, words
from rig.spectrum.models import START_T, Model

_SURVEY_FRAMES = 11
_LD_BC, _COUNT_DOWN = 0x01, bytes.fromhex("0b 78 b1 20 fb")
_LOOP_T, _ENTRY_T = 26, 5
_PADS = {4: 0x00, 5: 0xC0, 6: 0x23, 7: 0x0A, 11: 0x09}
"""Opcodes of one byte, by their T-states: NOP, RET NZ, INC HL, LD A,(BC) and ADD HL,BC."""
_PAD_BYTES = 5


class InStep(Enum):
    """Whether a plan is to start its program in step."""

    NO = auto()
    IF_FREE = auto()
    """Unless that would lose more bytes."""
    YES = auto()


def survey_packet(receiver: Receiver, model: Model) -> Packet:
    """A packet that checks the length of the frame. It goes before the memory is filled."""
    code = packet(receiver, receiver["survey"], receiver.piece("survey"), receiver["survey_begin"])
    return replace(code, busy_s=_SURVEY_FRAMES * model.frame_s)


def delay(model: Model, other_t: int) -> bytes:
    """Code that takes all but `other_t` of the time from one interrupt to the next START_T."""
    left_t = model.frame_t + START_T - other_t - _ENTRY_T
    pads = next(
        pads
        for pads in combinations_with_replacement(_PADS, _PAD_BYTES)
        if (left_t - sum(pads)) % _LOOP_T == 0
    )
    loops = (left_t - sum(pads)) // _LOOP_T
    return byte(_LD_BC) + words(loops) + _COUNT_DOWN + bytes(_PADS[each_t] for each_t in pads)
