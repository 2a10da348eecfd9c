"""Tells a program that has hung from one that waits for a key, is busy, or has ended on purpose."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from skoolkit.simutils import PC
from skoolkit.simutils import R as REGISTER_R

from rig.exploring.activity import KEY_SCAN, Activity, Device
from rig.exploring.code import NOWHERE, Instruction, Place, address_of, is_own
from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.tracer import StopKind, Tracer
from rig.programs.emulating import Emulator
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.presses import NO_KEYS, Keys

STILL_FRAMES = 50
"""A picture that has been still for so long is worth a look at what the program is doing."""
PATIENCE_S = 120
"""A loop that an interrupt or a port could end is given so long to end."""

_LOOP_FRAMES = 50
_GLANCE_FRAMES = 12
_HOLD_FRAMES, _GAP_FRAMES = 4, 6
_SHIFTS = (Key.CAPS, Key.SYMBOL)
_BREAK = frozenset({Key.CAPS, Key.SPACE})
_BREAK_TEST = frozenset(range(0x1F54, 0x1F60))
"""BASIC runs more of it when SPACE is down, and goes on as before."""
_CHORDS: tuple[Keys, ...] = (
    *(frozenset({key}) for key in CONTROLS),
    *(chord for shift in _SHIFTS for key in Key if (chord := frozenset({shift, key})) != _BREAK),
)
_MOST_TURNS, _CYCLE_S = 300_000, 30
_BARE_STOPS = ("HALT", "DI", "EI", "NOP", "JR $", "JP $")
_DI, _HALT = 0xF3, 0x76


@dataclass(frozen=True)
class Stall:
    """A loop that the program never leaves, in which it shows nothing new and heeds no key."""

    loop: frozenset[Place]
    culprit: Instruction
    is_bare: bool
    """Whether it does nothing at all, as when it was written to stop there."""
    activity: Activity = field(default_factory=Activity)
    """The loop's own."""
    handler_reads: frozenset[Place] = frozenset()
    """Where the program's interrupt handler still reads the keys."""
    is_proved: bool = True
    """Otherwise it may only be busy for very long."""


class _Vigil:
    """Watches a program from some moment on, for any sign of life."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._began = tracer, tracer.frame

    def quiet(self, keys: Keys, frames: int) -> Activity | None:
        """What it does outside its interrupts with these keys down, unless that shows it alive."""
        began = self._tracer.frame
        done = self._tracer.play_outside_interrupts(keys, frames)
        is_alive = self._has_shown_life(began) or done.wrote_sound
        return None if is_alive or _listens(done, self._tracer.setup) else done

    def stays_in(self, loop: Set[Place]) -> bool:
        """Whether neither a key nor patience gets it out of a loop."""

        within = _BREAK_TEST | loop

        def stays(keys: Keys, frames: int) -> bool:
            return (done := self.quiet(keys, frames)) is not None and done.code <= within

        if not all(stays(keys, _HOLD_FRAMES) and stays(NO_KEYS, _GAP_FRAMES) for keys in _CHORDS):
            return False
        for _ in range(PATIENCE_S):
            self._tracer.play(NO_KEYS, FRAMES_PER_S)
            if self._has_shown_life(self._tracer.frame - FRAMES_PER_S):
                return False
        return stays(NO_KEYS, _LOOP_FRAMES)

    def _has_shown_life(self, beep_frame: int) -> bool:
        tracer = self._tracer
        has_drawn = tracer.pace.still_frames < tracer.frame - self._began
        return bool(tracer.stop) or has_drawn or tracer.has_beeped_since(beep_frame)


def stall_at(tracer: Tracer, known: Sequence[Stall] = ()) -> Stall | None:
    """Run on from a still picture, to see whether the program has stalled.

    A loop that is `known` is taken for that stall at a glance.
    """
    if tracer.stop:
        return _halt(tracer, tracer.stop.place) if tracer.stop.kind is StopKind.HALT else None
    vigil = _Vigil(tracer)
    if (glance := vigil.quiet(NO_KEYS, _GLANCE_FRAMES)) is None:
        return None
    for stall in known:
        if glance.code <= stall.loop and glance.basic_lines <= stall.activity.basic_lines:
            return stall
    if (done := vigil.quiet(NO_KEYS, _LOOP_FRAMES)) is None:
        return None
    loop, lines = frozenset(glance.code | done.code), done.basic_lines
    instructions = [tracer.instruction(place) for place in sorted(loop)]
    own = [each for each in instructions if is_own(each.place)]
    with tracer.noting_code():
        tracer.play(NO_KEYS, _GLANCE_FRAMES)
    whole = tracer.take_activity()
    stall = Stall(
        loop,
        _closing_branch(own) if own else Instruction(NOWHERE, basic_line=max(lines, default=None)),
        all(each.text.startswith(_BARE_STOPS) for each in own) if own else len(lines) == 1,
        done,
        frozenset(each.place for each in whole.reads - done.reads if each.wants_keys),
    )
    # Keys and time reach a loop only through memory, or through the program's own interrupt.
    is_cut_off = whole.own_code <= loop and all(map(_leaves_memory_alone, instructions))
    if is_cut_off and not _asks_for_keys(done, stall) and _is_endless(tracer, instructions):
        return stall
    if not vigil.stays_in(loop):
        return None
    return replace(stall, is_proved=_is_endless(tracer, instructions))


def ends_on_purpose(setup: Setup, route: Route, stall: Stall) -> bool:
    """Whether a stall is the program's end. The route should have no needless presses.

    It is if the loop is bare, and the program either never asked for a key, or has drawn something
    since it last did, with code that it had not run before. That is its last screen.
    """
    if not stall.is_bare:
        return False
    tracer = Tracer(setup, notes_code=True)
    pressed_frame = max((press.down_frame for press in route.presses), default=None)
    asked_frame, has_own_reads = None, False
    before, ran = set[Place](), set[Place]()
    start = tracer.save()
    while tracer.frame < route.frames and not tracer.stop:
        here = tracer.save()
        tracer.follow(route.presses, tracer.frame + 1)
        done = tracer.take_activity()
        has_own_reads |= (asks := _asks_for_keys(done, stall))
        # A program that leaves the keys to an interrupt shows its wish only by answering one.
        if asks or (here.frame == pressed_frame and not has_own_reads):
            asked_frame, start, before = here.frame, here, set(ran)
        ran |= done.code
    if asked_frame is None:
        return stall.culprit.text != "HALT" or tracer.picture != start.picture
    last_picture = tracer.picture
    tracer.go_to(start)
    if stall.culprit.basic_line is not None:
        return tracer.picture != last_picture
    picture_at_new_code = None
    for place in tracer.steps(route.presses, route.frames):
        if tracer.frame == asked_frame and _asks_for_keys(tracer.take_activity(), stall):
            picture_at_new_code = None
        if picture_at_new_code is None and place not in before and is_own(place):
            picture_at_new_code = tracer.picture_now()
        before.add(place)
        if place in stall.loop or (picture_at_new_code and tracer.frame > asked_frame):
            break
    return picture_at_new_code not in (None, last_picture)


def _asks_for_keys(done: Activity, stall: Stall) -> bool:
    return any(each.wants_keys and each.place not in stall.handler_reads for each in done.reads)


def _halt(tracer: Tracer, place: Place) -> Stall:
    """A HALT with interrupts off. It is bare if a DI comes just before it."""
    is_bare = tracer.machine.peek(address_of(place) - 1)[0] == _DI
    return Stall(frozenset({place}), tracer.instruction(place), is_bare)


def _listens(done: Activity, setup: Setup) -> bool:
    """Whether a loop waits for a key, and not also for a port that may never answer."""
    absent = (Device.NOTHING,) if setup.kempston else (Device.NOTHING, Device.JOYSTICK)
    if any(each.device in absent for each in done.reads):
        return False
    return any(each.wants_keys or each.place == KEY_SCAN for each in done.reads)


def _leaves_memory_alone(each: Instruction) -> bool:
    is_port = each.text.startswith(("IN ", "OUT "))
    is_implied = each.text.startswith(("POP", "RET", "LDI", "LDD", "CPI", "CPD", "RLD", "RRD"))
    return is_own(each.place) and not is_implied and (is_port or "(" not in each.text)


def _is_endless(tracer: Tracer, instructions: Sequence[Instruction]) -> bool:
    return _has_no_way_out(instructions) or _repeats_itself(tracer)


def _has_no_way_out(instructions: Sequence[Instruction]) -> bool:
    places: Set[Place] = {each.place for each in instructions}
    return all(
        is_own(each.place) and not each.has_unknown_target and places >= set(each.successors())
        for each in instructions
    )


def _repeats_itself(tracer: Tracer) -> bool:
    """Whether the loop, left alone by interrupts, comes back to the very same state.

    Work that makes progress never does. This is Brent's search for a cycle.
    """
    model = tracer.setup.model
    emulator = Emulator(model, tracer.machine.snapshot())
    ports = tracer.machine.ports
    emulator.connect(lambda _, port: IDLE_BUS if (read := ports.read(port, 0)) is None else read)
    state, anchor = emulator.state, emulator.state[PC]
    if tracer.machine.peek(anchor)[0] == _HALT:
        anchor += 1  # A Z80 comes back to a HALT every 4 T-states, with nothing changed.
    registers, memory = None, b""
    for turn in range(1, _MOST_TURNS):
        if not emulator.run(_CYCLE_S * model.clock_hz, anchor, interrupts=False):
            return False
        now = state[:REGISTER_R], state[REGISTER_R + 1 : PC]
        if now == registers and b"".join(emulator.banks.values()) == memory:
            return True
        if turn & turn - 1 == 0:
            registers, memory = now, b"".join(emulator.banks.values())
    return False


def _closing_branch(loop: Sequence[Instruction]) -> Instruction:
    """The branch that keeps the program in a loop: the one that jumps furthest back."""

    def reach(each: Instruction) -> tuple[bool, int]:
        targets = [place for place in each.successors() if place in places and place <= each.place]
        goes_back = bool(targets) and not each.text.startswith(("CALL", "RST"))
        has_unused_exit = not places >= set(each.successors())
        return goes_back and has_unused_exit, each.place - min(targets) if goes_back else -1

    places = {each.place for each in loop}
    return max(loop, key=reach)
