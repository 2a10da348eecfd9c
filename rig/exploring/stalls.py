"""Tells a program that has hung from one that waits for a key, is busy, or has ended on purpose."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rig.exploring.activity import KEY_SCAN, Activity, Device, bytes_differing
from rig.exploring.recurrence import Fate, cannot_end_itself, fate_of
from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.tracer import StopKind, Tracer
from rig.programs.code import NOWHERE, Instruction, Place, address_of, is_own
from rig.spectrum.cells import Flags
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.presses import NO_KEYS, Keys

STILL_FRAMES = 50
"""A picture that has been still for so long is worth a look at what the program is doing."""
PATIENCE_S = 120
"""A loop that an interrupt or a port could end is watched closely for so long."""

_LOOP_FRAMES = 50
_GLANCE_FRAMES = 12
_HOLD_FRAMES, _GAP_FRAMES = 4, 6
_SHIFTS = (Key.CAPS, Key.SYMBOL)
_BREAK = frozenset({Key.CAPS, Key.SPACE})
BREAK_TEST = frozenset(range(0x1F54, 0x1F60))
"""The ROM's test for BREAK. More of it runs when SPACE is down, which is no sign of life."""
CHORDS: tuple[Keys, ...] = (
    *(frozenset({key}) for key in CONTROLS),
    *(chord for shift in _SHIFTS for key in Key if (chord := frozenset({shift, key})) != _BREAK),
)
EVERY_KEY_IN_TURN = tuple(
    move for chord in CHORDS for move in ((chord, _HOLD_FRAMES), (NO_KEYS, _GAP_FRAMES))
)
"""Keys, each with the frames for which they are held."""
_BARE_STOPS = ("HALT", "DI", "EI", "NOP", "JR $", "JP $")
_DI = 0xF3


@dataclass(frozen=True)
class EndlessLoop:
    """A loop that the program never leaves, in which it draws nothing and answers no key."""

    loop: frozenset[Place]
    culprit: Instruction
    is_bare: bool
    """Whether it does nothing at all, as when it was written to stop there."""
    activity: Activity = field(default_factory=Activity)
    """The loop's own."""
    handler_reads: frozenset[Place] = frozenset()
    """Where the program's interrupt handler still reads the keys."""
    moving: frozenset[int] = frozenset()
    """The offsets of the bytes of the picture that its interrupt handler still changes."""
    is_proved: bool = True
    """Otherwise it may only be busy for very long."""

    def is_unlike(self, one: bytes, other: bytes) -> bool:
        """Whether two pictures differ in more than the handler changes."""
        return not self.moving.issuperset(np.flatnonzero(bytes_differing(one, other)).tolist())


class _Observer:
    """Watches a program from some moment on, for any sign that it has not stalled.

    What its interrupt handler draws is no such sign, unless a key changes that.
    """

    def __init__(self, tracer: Tracer) -> None:
        self.moving = np.zeros(len(tracer.picture), np.bool_)
        """The bytes of the picture that the handler has changed."""
        self._tracer, self._start = tracer, tracer.save()

    def quiet(self, keys: Keys, frames: int) -> Activity | None:
        """What it does outside its interrupts with these keys down. None if that shows life."""
        tracer, began = self._tracer, self._tracer.frame
        done = tracer.play_outside_interrupts(keys, frames)
        if tracer.stop or done.has_drawn or done.wrote_sound or tracer.has_beeped_since(began):
            return None
        self.moving |= bytes_differing(tracer.picture, self._start.picture)
        return None if listens(done, tracer.setup) else done

    def stays_in(self, loop: Set[Place]) -> bool:
        """Whether neither a key nor a long wait gets it out of a loop."""
        tracer, within = self._tracer, BREAK_TEST | loop

        def stays(keys: Keys, frames: int) -> bool:
            return (done := self.quiet(keys, frames)) is not None and done.code <= within

        def stays_still() -> bool:
            """The same as `stays` for a second, but quicker, if the handler draws nothing."""
            tracer.play(NO_KEYS, FRAMES_PER_S)
            has_beeped = tracer.has_beeped_since(tracer.frame - FRAMES_PER_S)
            return not (tracer.stop or has_beeped or tracer.pace.still_frames < FRAMES_PER_S)

        if not ignores_every_key(tracer, stays):
            return False
        waits = partial(stays, NO_KEYS, FRAMES_PER_S) if self.moving.any() else stays_still
        return all(waits() for _ in range(PATIENCE_S)) and stays(NO_KEYS, _LOOP_FRAMES)


def ignores_every_key(tracer: Tracer, play: Callable[[Keys, int], bool]) -> bool:
    """Whether the pictures are as they would be with no key, while each key is pressed in turn.

    `play` holds keys for some frames, and returns False if the program showed life meanwhile.
    """
    start, untouched = tracer.save(), Tracer(tracer.setup, notes_reads=False)
    untouched.go_to(start)
    for keys, frames in EVERY_KEY_IN_TURN:
        if not play(keys, frames):
            return False
        if tracer.pace.still_frames < tracer.frame - start.frame:
            untouched.play(NO_KEYS, tracer.frame - untouched.frame)
            if untouched.picture != tracer.picture:
                return False
    return True


def stall_at(tracer: Tracer, known: Sequence[EndlessLoop] = ()) -> EndlessLoop | None:
    """Run on, to see whether the program has stalled.

    A loop that is `known` is taken for that stall at a glance.
    """
    if tracer.stop:
        return _halt(tracer, tracer.stop.place) if tracer.stop.kind is StopKind.HALT else None
    observer = _Observer(tracer)
    if (glance := observer.quiet(NO_KEYS, _GLANCE_FRAMES)) is None:
        return None
    for stall in known:
        is_same = glance.code <= stall.loop and glance.basic_lines <= stall.activity.basic_lines
        if is_same and (stall.moving or not observer.moving.any()):
            return stall
    if (done := observer.quiet(NO_KEYS, _LOOP_FRAMES)) is None:
        return None
    loop, lines = frozenset(glance.code | done.code), done.basic_lines
    instructions = [tracer.instruction(place) for place in sorted(loop)]
    own = [each for each in instructions if is_own(each.place)]
    with tracer.noting_code():
        tracer.play(NO_KEYS, _GLANCE_FRAMES)
    whole = tracer.take_activity()
    stall = EndlessLoop(
        loop,
        _closing_branch(own) if own else Instruction(NOWHERE, basic_line=max(lines, default=None)),
        all(each.text.startswith(_BARE_STOPS) for each in own) if own else len(lines) == 1,
        done,
        frozenset(each.place for each in whole.reads - done.reads if each.wants_keys),
    )
    # Keys and time reach a loop only through memory, or through the program's own interrupt.
    is_cut_off = whole.own_code <= loop and all(map(_leaves_memory_alone, instructions))
    if is_cut_off and not _asks_for_keys(done, stall) and cannot_end_itself(tracer, instructions):
        return stall
    if not observer.stays_in(loop):
        return None
    if (fate := fate_of_loop(tracer, loop, observer.moving)) is Fate.ENDS:
        return None
    moving = frozenset(np.flatnonzero(observer.moving).tolist())
    return replace(stall, moving=moving, is_proved=fate is Fate.ENDLESS)


def ends_on_purpose(setup: Setup, route: Route, stall: EndlessLoop) -> bool:
    """Whether a stall is the program's end. The route should have no needless presses."""
    return stall.is_bare and follows_last_screen(setup, route, stall)


def follows_last_screen(
    setup: Setup, route: Route, stall: EndlessLoop, last_picture: bytes | None = None
) -> bool:
    """Whether a program drew a last screen before the loop that a route ends in.

    It did if it never asked for a key, or has drawn something since it last did, with code that it
    had not run before. A loop that draws needs `last_picture`, which is that on entering it.
    """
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
        return stall.culprit.text != "HALT" or stall.is_unlike(tracer.picture, start.picture)
    last_picture = last_picture or tracer.picture
    tracer.go_to(start)
    if stall.culprit.basic_line is not None:
        return stall.is_unlike(tracer.picture, last_picture)
    picture_at_new_code = None
    for place in tracer.steps(route.presses, route.frames):
        if tracer.frame == asked_frame and _asks_for_keys(tracer.take_activity(), stall):
            picture_at_new_code = None
        if picture_at_new_code is None and place not in before and is_own(place):
            picture_at_new_code = tracer.picture_now()
        before.add(place)
        if place in stall.loop or (picture_at_new_code and tracer.frame > asked_frame):
            break
    return picture_at_new_code is not None and stall.is_unlike(picture_at_new_code, last_picture)


def _asks_for_keys(done: Activity, stall: EndlessLoop) -> bool:
    return any(each.wants_keys and each.place not in stall.handler_reads for each in done.reads)


def _halt(tracer: Tracer, place: Place) -> EndlessLoop:
    """A HALT with interrupts off. It is bare if a DI comes just before it."""
    is_bare = tracer.machine.peek(address_of(place) - 1)[0] == _DI
    return EndlessLoop(frozenset({place}), tracer.instruction(place), is_bare)


def listens(done: Activity, setup: Setup) -> bool:
    """Whether a loop waits for a key, and not also for a port that may never answer."""
    absent = (Device.NOTHING,) if setup.kempston else (Device.NOTHING, Device.JOYSTICK)
    if any(each.device in absent for each in done.reads):
        return False
    return any(each.wants_keys or each.place == KEY_SCAN for each in done.reads)


def _leaves_memory_alone(each: Instruction) -> bool:
    is_port = each.text.startswith(("IN ", "OUT "))
    is_implied = each.text.startswith(("POP", "RET", "LDI", "LDD", "CPI", "CPD", "RLD", "RRD"))
    return is_own(each.place) and not is_implied and (is_port or "(" not in each.text)


def fate_of_loop(tracer: Tracer, loop: Set[Place], moving: Flags | None = None) -> Fate:
    """What becomes of a loop, if no key is pressed. It may run the program on a little.

    With `moving`, the loop has also ended once any other byte of the picture has changed.
    """
    done = tracer.play_outside_interrupts(NO_KEYS, _LOOP_FRAMES)
    code, picture = done.own_code | loop, tracer.picture

    def has_left(later: Tracer) -> bool:
        later.play(NO_KEYS, 1)  # It may begin within an interrupt.
        now = later.play_outside_interrupts(NO_KEYS, _GLANCE_FRAMES)
        has_drawn = moving is not None and (bytes_differing(picture, later.picture) > moving).any()
        is_on_other_lines = now.basic_lines and now.basic_lines.isdisjoint(done.basic_lines)
        is_elsewhere = is_on_other_lines or not now.own_code <= code
        return bool(later.stop or has_drawn or is_elsewhere or listens(now, later.setup))

    return fate_of(tracer, [tracer.instruction(place) for place in sorted(loop)], has_left)


def _closing_branch(loop: Sequence[Instruction]) -> Instruction:
    """The branch that keeps the program in a loop: the one that jumps furthest back."""

    def reach(each: Instruction) -> tuple[bool, int]:
        targets = [place for place in each.successors() if place in places and place <= each.place]
        goes_back = bool(targets) and not each.text.startswith(("CALL", "RST"))
        has_unused_exit = not places >= set(each.successors())
        return goes_back and has_unused_exit, each.place - min(targets) if goes_back else -1

    places = {each.place for each in loop}
    return max(loop, key=reach)
