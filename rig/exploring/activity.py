"""What a program did over some frames: the code that ran, and its use of the ports. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

import numpy as np

from rig.programs.code import Place, is_own
from rig.spectrum.cells import CELLS, Flags
from rig.spectrum.display import CELL_OF_BYTE, DISPLAY_BYTES, PIXEL_BYTES
from rig.spectrum.keys import CONTROLS, Control, Joy

PAGING_LINES = 0x8002
"""A 128 treats a port as 7FFD if these address lines are low."""
A14 = 0x4000
"""A +2A also needs this line to be high."""
KEY_SCAN = 0x0296
"""The ROM's one IN for the whole keyboard, which its interrupt runs whatever the program does."""
_BREAK_TESTS = (0x1F56, 0x1F5C)
"""BASIC runs these after every statement."""


class Device(Enum):
    KEYBOARD = auto()
    JOYSTICK = auto()
    """Kempston's port, whether or not it is fitted."""
    SOUND = auto()
    NOTHING = auto()


class Read(NamedTuple):
    """An IN that ran."""

    place: Place
    port: int
    with_mic: bool
    """Whether MIC was on and the speaker off, which is when the boards' issues differ."""

    @property
    def device(self) -> Device:
        if not self.port & 1:
            return Device.KEYBOARD
        if self.port & 0xC002 == 0xC000:
            return Device.SOUND
        return Device.NOTHING if self.port & 0x20 else Device.JOYSTICK

    @property
    def is_routine(self) -> bool:
        """Whether the ROM makes this read by itself, whether or not the program wants a key."""
        return self.place == KEY_SCAN or self.place in _BREAK_TESTS or self.place >> 16 == 8

    @property
    def wants_keys(self) -> bool:
        return self.device in (Device.KEYBOARD, Device.JOYSTICK) and not self.is_routine

    def controls(self) -> list[Control]:
        """The keys or joystick switches that can change what it reads."""
        if self.device is Device.JOYSTICK:
            return list(Joy)
        keys = (each for each in CONTROLS if not isinstance(each, Joy))
        on_rows = [key for key in keys if not self.port >> 8 + key.half_row & 1]
        return [*on_rows] if self.device is Device.KEYBOARD else []


class PagingWrite(NamedTuple):
    """A write of the program's own, to a port that a 128 or a +2A takes for paging."""

    place: Place
    port: int
    value: int
    changed: bool
    """Whether it changed what was paged in, or would have on a 128."""
    was_locked: bool


class Feature(IntEnum):
    """A part of the machine that is not the same in every Spectrum."""

    EAR_BIT = auto()
    FLOATING_BUS = auto()
    KEMPSTON = auto()
    VECTOR = auto()
    CONTENDED_I = auto()
    PAGING = auto()


class Use(NamedTuple):
    feature: Feature
    place: Place = 0
    value: int = 0


@dataclass
class Activity:
    code: set[Place] = field(default_factory=set)
    basic_lines: set[int] = field(default_factory=set)
    """Those that were running at the end of a frame."""
    reads: set[Read] = field(default_factory=set)
    paging: dict[PagingWrite, None] = field(default_factory=dict)
    """In the order of the last time that each was made."""
    has_drawn: bool = False
    """Whether it changed the picture. Only `play_outside_interrupts` notes this."""
    wrote_sound: bool = False
    has_uneven_vectors: bool = False
    has_snow: bool = False

    @property
    def own_code(self) -> set[Place]:
        return set(filter(is_own, self.code))

    def has_run_all_of(self, other: "Activity") -> bool:
        """Whether it includes all of the program's own code and lines that another ran."""
        return other.own_code <= self.code and other.basic_lines <= self.basic_lines

    def uses(self) -> Iterator[Use]:
        """Each use of a feature that differs among Spectrums."""
        for read in self.reads:
            if read.device is Device.KEYBOARD and read.with_mic and not read.is_routine:
                yield Use(Feature.EAR_BIT, read.place)
            elif read.device is Device.JOYSTICK:
                yield Use(Feature.KEMPSTON, read.place)
            elif read.device is Device.NOTHING:
                yield Use(Feature.FLOATING_BUS, read.place)
            if not read.port & PAGING_LINES:
                yield Use(Feature.PAGING, read.place)
        yield from (Use(Feature.PAGING, write.place, write.value) for write in self.paging)
        if self.has_uneven_vectors:
            yield Use(Feature.VECTOR)
        if self.has_snow:
            yield Use(Feature.CONTENDED_I)

    def places_using(self, feature: Feature) -> set[Place]:
        return {use.place for use in self.uses() if use.feature is feature}

    def controls_read(self) -> list[Control]:
        """The keys that the program's own reads could show, in their usual order."""
        read = {key for each in self.reads if each.wants_keys for key in each.controls()}
        return [key for key in CONTROLS if key in read]


def code_without_joystick(first: Activity, second: Activity) -> set[Place]:
    """The code that ran in both of two successive stretches, unless either read the joystick."""
    if any(each.places_using(Feature.KEMPSTON) for each in (first, second)):
        return set()
    return first.code & second.code


def bytes_differing(one: bytes, other: bytes) -> Flags:
    """Where two pictures differ. A picture is a display file followed by the border's colour."""
    return np.asarray(np.frombuffer(one, np.uint8) != np.frombuffer(other, np.uint8))


def cells_differing(one: bytes, other: bytes) -> Flags:
    """For each cell, and then for the border, whether two pictures differ there."""
    differs = bytes_differing(one, other)
    cells: Flags = differs[PIXEL_BYTES : DISPLAY_BYTES + 1].copy()
    cells[:CELLS][CELL_OF_BYTE[differs[:PIXEL_BYTES]]] = True
    return cells
