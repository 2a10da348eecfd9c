"""Judges a program that goes on drawing or playing, but no longer reads the keys.

It may be busy for a while, or at an ending that moves for ever, or hung. An ending follows a last
screen, and is a loop of its own with no way out and no way to a key. Any other is in doubt.
"""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from rig.exploring import basic
from rig.exploring.activity import Activity
from rig.exploring.recurrence import Fate, run_on
from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.stalls import (
    BREAK_TEST,
    EVERY_KEY_IN_TURN,
    PATIENCE_S,
    EndlessLoop,
    follows_last_screen,
    ignores_every_key,
)
from rig.exploring.tracer import Tracer, Waypoint
from rig.programs.code import Banks, Instruction, Place, code_reached_from, is_own
from rig.spectrum.presses import NO_KEYS, Keys

_NOTED_S = 60
"""The code that runs in so much of the end of the wait is taken for the loop."""
_NAMES_ROMS_KEY = re.compile(r"\$5C0[0-8]|\(IY-\$3[2-9A]\)")
"""KSTATE and LAST_K."""
_PORT_READS = ("IN ", "INI", "IND")
_ROMS_KEY_ROUTINES = frozenset({0x0038, 0x028E, 0x02BF, 0x10A8, 0x15D4, 0x1F54})


@dataclass(frozen=True)
class DeafLoop:
    route: Route
    """It ends with the last frame in which the keys were read."""
    running: Instruction
    activity: Activity
    is_ending: bool


def deaf_loop_at(setup: Setup, start: Waypoint, known: Sequence[DeafLoop]) -> DeafLoop | None:
    """Run on, and return the loop if the program never reads or answers a key, and it is new."""
    tracer = Tracer(setup)

    def reads_none(keys: Keys, frames: int) -> bool:
        tracer.play(keys, frames)
        return not tracer.stop and tracer.pace.deaf_frames >= frames

    def waits(seconds: int) -> bool:
        return all(reads_none(NO_KEYS, FRAMES_PER_S) for _ in range(seconds))

    tracer.go_to(start)
    with tracer.noting_code():
        if not waits(1):
            return None
    glance = tracer.take_activity()
    if any(each.activity.has_run_all_of(glance) for each in known):
        return None
    here = tracer.save()
    if _takes_keys(setup, here):
        return None
    if here.has_own_handler and not ignores_every_key(tracer, reads_none):
        return None
    tracer.go_to(here)
    if not waits(PATIENCE_S - _NOTED_S):
        return None
    tracer.take_activity()
    with tracer.noting_code():
        if not waits(_NOTED_S):
            return None
    done, route = tracer.take_activity(), start.trail.route
    route = route.until(start.frame - start.pace.deaf_frames)
    is_ending = _is_ending(tracer, route, done)
    if not is_ending and run_on(tracer, _listens_or_stops) is Fate.ENDS:
        return None
    return DeafLoop(route, tracer.instruction(tracer.pc), done, is_ending)


def _takes_keys(setup: Setup, start: Waypoint) -> bool:
    """Whether keys reach a program that has stopped reading them itself, as through the ROM.

    It goes by the code that runs. The picture would mislead, as scanning a key takes time.
    """
    tracer = Tracer(setup)
    tracer.go_to(start)
    usual = tracer.play_outside_interrupts(NO_KEYS, sum(frames for _, frames in EVERY_KEY_IN_TURN))
    texts = (Instruction.at(place, start.banks).text for place in usual.own_code)
    if basic.may_peek(tracer.machine.peek, usual.basic_lines) or any(
        map(_NAMES_ROMS_KEY.search, texts)
    ):
        return True
    tracer.go_to(start)
    for keys, frames in EVERY_KEY_IN_TURN:
        done = tracer.play_outside_interrupts(keys, frames)
        if tracer.stop or tracer.pace.deaf_frames < frames or done.code - BREAK_TEST - usual.code:
            return True
    return False


def _listens_or_stops(tracer: Tracer) -> bool:
    tracer.play(NO_KEYS, FRAMES_PER_S)
    return bool(tracer.stop or tracer.pace.poll_frames) or _takes_keys(tracer.setup, tracer.save())


def _is_ending(tracer: Tracer, route: Route, done: Activity) -> bool:
    """Whether the loop that did all this is the program's end. It came to it by that route."""
    banks, lines = tracer.save().banks, set[int]()
    if loop := _outer_loop(done.own_code, banks):
        if _may_read_keys(loop, done.code, banks):
            return False
        culprit = tracer.instruction(min(loop))
    elif (lines := done.basic_lines) and not basic.may_branch_or_ask(tracer.machine.peek, lines):
        culprit = Instruction(tracer.pc, basic_line=min(lines))
    else:
        return False
    if (entry := _entry(tracer.setup, route, loop, lines)) is None:
        return False
    (way_in, picture), stall = entry, EndlessLoop(loop, culprit, is_bare=False)
    return follows_last_screen(tracer.setup, way_in, stall, picture)


def _outer_loop(ran: Set[Place], banks: Banks) -> frozenset[Place]:
    """Of the code that ran, that which can only lead to more of itself, if its calls return."""
    leads_to = {}
    for place in ran:
        each = Instruction.at(place, banks)
        following = list(each.successors())
        is_call = each.text.startswith(("CALL", "RST")) and len(following) > 1
        if following and not each.has_unknown_target:
            leads_to[place] = set(following[1:] if is_call else following)
    while leaving := [place for place, others in leads_to.items() if not others <= leads_to.keys()]:
        for place in leaving:
            del leads_to[place]
    return frozenset(leads_to)


def _may_read_keys(loop: Set[Place], ran: Set[Place], banks: Banks) -> bool:
    """Whether a branch that is never taken, in what the loop calls, leads to a read of the keys."""
    return any(
        each.text.startswith((*_PORT_READS, "JP ("))
        or not _ROMS_KEY_ROUTINES.isdisjoint(each.successors())
        for each in code_reached_from(filter(is_own, loop), banks)
        if each.place not in ran
    )


def _entry(
    setup: Setup, route: Route, loop: Set[Place], lines: Set[int]
) -> tuple[Route, bytes] | None:
    """The route into a loop of code or of BASIC's lines, and the picture on entering it.

    None if the loop ran while the keys were still being read.
    """
    tracer = Tracer(setup, notes_code=True, notes_reads=False)

    def has_run(done: Activity) -> bool:
        return not (loop.isdisjoint(done.code) and lines.isdisjoint(done.basic_lines))

    tracer.follow(route.presses, route.frames - 1)
    if has_run(tracer.take_activity()):
        return None
    while tracer.frame < route.frames + 2 * PATIENCE_S * FRAMES_PER_S and not tracer.stop:
        before = tracer.save()
        tracer.follow(route.presses, tracer.frame + 1)
        if has_run(tracer.take_activity()):
            tracer.go_to(before)
            steps = tracer.steps(route.presses, before.frame + 1)
            pictures = (
                tracer.picture_now()
                for place in steps
                if place in loop or basic.line_being_run(tracer.machine.peek) in lines
            )
            return Route(route.presses, before.frame + 1), next(pictures, before.picture)
    return None
