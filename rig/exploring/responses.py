"""Finds whether a program will answer a key, by trying keys on a copy of its machine.

The picture cannot tell: an interrupt may animate a program that has hung, and a program with a
still picture may be at work, or waiting for several keys at once.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import combinations

import numpy as np

from rig.bench.bench import Ability, Bench, Sighting
from rig.bench.reference.machines import Reference
from rig.bench.reference.running import ReferenceRun
from rig.evidence.settled import SettledScreen
from rig.exploring.activity import Feature, cells_differing
from rig.exploring.recurrence import Fate, has_no_way_out
from rig.exploring.routes import FRAMES_PER_S, Setup
from rig.exploring.stalls import (
    BREAK_TEST,
    CHORDS,
    PATIENCE_S,
    fate_of_loop,
    listens,
    stall_at,
)
from rig.exploring.tracer import StopKind, Tracer
from rig.programs.code import Place
from rig.programs.program import Program
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.presses import NO_KEYS, NO_PRESSES, Keys
from rig.testing.matching import Matcher, Picture, VideoTraits
from rig.testing.step import Context

_LEEWAY_FRAMES = 8
"""By so much a picture's date, or the start of a step's keys, may be out."""
_HOLD_FRAMES, _GAP_FRAMES, _SPARE_FRAMES = 4, 6, 4
_LOOP_SHOWS_S = 10
"""A loop that has hung runs all of its code within so long."""
_MOST_TRIALS = 8
_MOST_KEYS_FOR_TRIPLES = 15
_OTHER_R = 37


class Prospect(Enum):
    """What a program will do from some moment on."""

    ANSWERS = auto()
    """It reads the keys, or a key changes what it does, within the explorer's patience."""
    HANGS = auto()
    """It answers no key, and stays in a loop that provably repeats."""
    IGNORES_KEYS = auto()
    """It answers no key, but may only be busy for very long."""


class Copier:
    """Makes copies of a bench's machine, as it will be a little after this was made.

    It starts from the bench's memory, or else from the load and all the keys since.
    """

    def __init__(self, context: Context) -> None:
        bench = self._bench = context.bench
        self._lost = context.state.lost
        self._is_from_memory = Ability.MEMORY in bench.abilities
        self._program, self._began_s = context.state.program, context.viewer.loaded_s
        if self._program and self._is_from_memory:
            self._program = replace(self._program, snapshot=bench.memory.snapshot())
            self._began_s = bench.clock.now_s()
        elif self._program and Ability.FRAMES in bench.abilities:
            self._began_s = bench.frames.start_s(0)

    def copies_showing(self, sighting: Sighting) -> list[Tracer]:
        """The copies that show this picture.

        A program that reads the floating bus has two, as the bench's machine may have none.
        """
        if self._program is None:
            return []
        presses = NO_PRESSES if self._is_from_memory else self._bench.presses_so_far()
        program = replace(self._program, presses=presses)
        frame = math.floor((sighting.shown_s - self._began_s) / self._bench.model.frame_s)
        screen = SettledScreen.of(sighting.screen)
        picture = Picture(screen, frame, max(frame - _LEEWAY_FRAMES, 0), frame + _LEEWAY_FRAMES)
        usual, quiet = _machines_like(self._bench)
        copies = [(usual, _run_until(frame, usual, program))]
        if copies[0][1].take_activity().places_using(Feature.FLOATING_BUS):
            copies.append((quiet, _run_until(frame, quiet, program)))
        fitting = [copy for machine, copy in copies if self._draws(machine, program, picture)]
        # A snapshot loses the beam's place, which can change the picture of a true copy.
        return fitting or [copy for _, copy in copies if self._is_from_memory]

    def _draws(self, machine: Reference, program: Program, picture: Picture) -> bool:
        video = VideoTraits.of(self._bench.video)
        matcher = Matcher(ReferenceRun(machine, program), video, self._lost)
        matcher.add(picture)
        return not matcher.is_suspicious and matcher.reference_reset is None


def _machines_like(bench: Bench) -> tuple[Reference, Reference]:
    """The reference machine with a floating bus, and without."""
    model = ZX128 if bench.model.has_paging else ZX48
    usual = Reference.usual(model, bench.description.joystick)
    quiet = usual.settings.emulator.model_copy(update={"floating_bus": False})
    return usual, Reference(usual.settings.model_copy(update={"emulator": quiet}))


def _run_until(frame: int, machine: Reference, program: Program) -> Tracer:
    settings = machine.settings
    tracer = Tracer(Setup(program.snapshot, machine.model, settings.emulator, settings.kempston))
    tracer.follow(program.presses, frame)
    return tracer


def prospect_of(tracer: Tracer) -> Prospect:
    """Run a copy on to find its prospect, and then put it back as it was."""
    start = tracer.save()
    if stall := stall_at(tracer):
        prospect = Prospect.HANGS if stall.is_proved else Prospect.IGNORES_KEYS
    else:
        tracer.go_to(start)
        prospect = _prospect_while_drawing(tracer)
    tracer.go_to(start)
    return prospect


def _prospect_while_drawing(tracer: Tracer) -> Prospect:
    """As a search for a stall, but neither drawing nor sound counts as a sign of life."""
    code_by_second: list[set[Place]] = []
    loop, trials, has_moved_on = set[Place](), 0, False
    for second in range(PATIENCE_S):
        done = tracer.play_outside_interrupts(NO_KEYS, FRAMES_PER_S)
        if tracer.stop:
            is_in_basic = tracer.stop.kind in (StopKind.END, StopKind.ERROR)
            return Prospect.ANSWERS if is_in_basic else Prospect.IGNORES_KEYS
        if listens(done, tracer.setup):
            return Prospect.ANSWERS
        if second == 0 and _is_trapped(tracer, done.code):
            return Prospect.HANGS
        is_new = not done.code <= loop
        if (is_new and trials < _MOST_TRIALS) or second == PATIENCE_S - 1:
            trials += 1
            if _Trial(tracer).first_answered(CHORDS, by_code=True):
                return Prospect.ANSWERS
        has_moved_on |= is_new and second >= _LOOP_SHOWS_S
        loop |= done.code
        code_by_second.append(done.code)
    if has_moved_on or code_by_second[0].isdisjoint(code_by_second[-1]):
        return Prospect.IGNORES_KEYS
    lately = set().union(*code_by_second[-_LOOP_SHOWS_S:])
    return Prospect.HANGS if fate_of_loop(tracer, lately) is Fate.ENDLESS else Prospect.IGNORES_KEYS


def _is_trapped(tracer: Tracer, loop: set[Place]) -> bool:
    """Whether a loop has no way out, and no interrupt of the program's own runs beside it."""
    if not has_no_way_out([tracer.instruction(place) for place in loop]):
        return False
    with tracer.noting_code():
        tracer.play(NO_KEYS, _SPARE_FRAMES)
    is_alone = tracer.take_activity().own_code <= loop
    return is_alone and not _Trial(tracer).first_answered(CHORDS[: len(CONTROLS)], by_code=False)


def keys_that_draw(tracer: Tracer) -> Keys | None:
    """The first key, or keys together, for which a copy changes its picture."""
    start = tracer.save()
    keys = tracer.play_outside_interrupts(NO_KEYS, FRAMES_PER_S).controls_read() or list(Key)
    keys = [key for key in keys if isinstance(key, Key) or tracer.setup.kempston]
    sizes = (1, 2, 3) if len(keys) <= _MOST_KEYS_FOR_TRIPLES else (1, 2)
    tracer.go_to(start)
    chords = (frozenset(each) for size in sizes for each in combinations(keys, size))
    return _Trial(tracer).first_answered(chords, by_code=False)


class _Trial:
    """Tries keys from one moment of a copy, against what it does with none."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._start = tracer, tracer.save()
        self._idle_code = set(BREAK_TEST)
        self._is_steady = ~cells_differing(tracer.picture, tracer.picture)
        for frame in range(FRAMES_PER_S):
            self._idle_code |= tracer.play_outside_interrupts(NO_KEYS, 1).code
            if frame < _HOLD_FRAMES + _GAP_FRAMES + _SPARE_FRAMES:
                self._is_steady &= ~cells_differing(self._start.picture, tracer.picture)
        # The ROM's scan of a key moves R, and so whatever a program draws at random.
        tracer.go_to(self._start)
        tracer.shift_refresh_register(_OTHER_R)
        if self._changes_picture(NO_KEYS):
            self._is_steady[:] = False
        tracer.go_to(self._start)

    def first_answered(self, chords: Iterable[Keys], by_code: bool) -> Keys | None:
        """The first keys that change the picture; or with `by_code`, that make other code run."""
        tracer = self._tracer
        for keys in chords:
            is_answered = self._changes_picture(keys) and not tracer.stop
            tracer.go_to(self._start)
            if by_code and not is_answered:
                code = tracer.play_outside_interrupts(keys, _HOLD_FRAMES).code
                code |= tracer.play_outside_interrupts(NO_KEYS, _GAP_FRAMES).code
                is_answered = not code <= self._idle_code
                tracer.go_to(self._start)
            if is_answered:
                return keys
        return None

    def _changes_picture(self, keys: Keys) -> bool:
        changed = np.zeros_like(self._is_steady)
        for down, frames in ((keys, _HOLD_FRAMES), (NO_KEYS, _GAP_FRAMES)):
            self._tracer.play(down, frames)
            changed |= cells_differing(self._start.picture, self._tracer.picture)
        return bool((changed & self._is_steady).any())
