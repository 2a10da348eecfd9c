"""Referees a game in which the program plays both sides, and waits for nobody.

The game must hold each position still for a while, and look busy or change the turn between one
and the next. So the video falls into holds, one for each ply. A right picture is believed at once;
a wrong one only if the whole of its hold is wrong in the same way.
"""

import statistics
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

from rig.bench.bench import Bench
from rig.errors import BenchFault
from rig.games.rules import EMPTY, PASS, Move
from rig.games.view import Flaw, Phase
from rig.referee.driver import ENDLESS, PLIES_PER_CELL, Outcome, conduct, has_ended
from rig.referee.findings import Event, Observation
from rig.referee.judge import ON_THE_BOARD, Judge
from rig.referee.menu import leave_menu
from rig.referee.plies import no_move
from rig.referee.session import Glance, Listener, Session, Stall
from rig.spectrum.screen import Screen

Audit: TypeAlias = Callable[[Screen, Judge], Iterable[Flaw]]
"""Checks a game's results for what one game's judge cannot know, such as a running tally."""

_WITNESSES = 2
"""How many frames it takes to show that a picture is wrong."""
_FRAMES_TO_A_HOLD = _WITNESSES + 3
"""One may be torn at each end of a hold, and one lost."""
_FRAMES_TIMED = 15
_HOLD_STEP_MS = 50
_ENOUGH_S = 0.5
"""Watching a wrong picture for longer would add nothing."""
_MOST_UNSEEN_PLIES = 6


def shortest_hold_ms(bench: Bench) -> int:
    """For how long a game must hold each position, for this bench's video to follow it."""
    times_s = [bench.eyes.look().shown_s for _ in range(_FRAMES_TIMED)]
    period_ms = 1000 * statistics.median(later - earlier for earlier, later in pairwise(times_s))
    # In coarse steps, so that a little jitter does not change the answer from run to run.
    return _HOLD_STEP_MS * max(2, round(_FRAMES_TO_A_HOLD * period_ms / _HOLD_STEP_MS))


def watch_game(
    bench: Bench, judge: Judge, listener: Listener, hold_ms: int, audit: Audit
) -> Outcome:
    """As `referee_game`, for a game that holds each position for at least `hold_ms`."""
    session = Session(bench, judge, listener)
    return conduct(session, leave_menu, lambda _: _Watcher(session, hold_ms).see_out(audit))


class _Watcher:
    def __init__(self, session: Session, hold_ms: int) -> None:
        self._session = session
        self._hold_s = hold_ms / 1000
        self._fresh = True
        """Whether the latest frame belongs to a hold that has not been judged."""
        self._blind_s = 0.0
        """The longest gap in the video since the last ply."""

    def see_out(self, audit: Audit) -> bool:
        session = self._session
        self._follow(Event.STILL)
        for _ in range(PLIES_PER_CELL * len(session.rules.cells)):
            if has_ended(session):
                self._audit(audit)
                return True
            self._follow(Event.MOVE)
        raise Stall(ENDLESS)

    def _follow(self, event: Event) -> None:
        """Judge the next hold that shows the event."""
        session = self._session
        deadline_s = session.now_s() + session.view.pace.answer_s
        while not (self._fresh and _stance(session.glance) and self._judge_hold(event)):
            if session.glance.time_s > deadline_s:
                self._refuse_if_blind()
                raise no_move(session, session.glance, "The computer made no move")
            if not (self._fresh and _stance(session.glance)):
                session.moved_on |= self._look()
        self._blind_s = 0.0

    def _judge_hold(self, event: Event) -> bool:
        session, seen = self._session, []
        for glance in self._hold():
            observation = session.observation(event, glance)
            assessment = session.judge.assess(observation)
            if assessment and not assessment.errors:
                session.record(event, glance)
                return True
            if self._catch_up(event, glance):
                return True
            seen.append((glance, assessment))
        wrong = [(glance, assessment) for glance, assessment in seen if assessment]
        if len(wrong) < max(len(seen), _WITNESSES):
            return False
        glance, assessment = min(wrong, key=lambda pair: len(pair[1].errors))
        if not set.intersection(*(assessment.errors for _, assessment in wrong)):
            # Noise has spoilt a different part of each frame, and each part was right in another.
            session.record(event, None, assessment.move)
            return True
        self._refuse_if_blind()
        session.record(event, glance)
        return True

    def _catch_up(self, event: Event, glance: Glance) -> bool:
        """Record the picture if it is right after plies that the video missed, and those too."""
        session = self._session
        observation = session.observation(Event.MOVE, glance)
        unseen = _line_to(session.judge, observation, _MOST_UNSEEN_PLIES)
        if unseen is None or (not unseen and event is Event.MOVE):
            return False
        for move in unseen:
            session.record(Event.MOVE, None, move)
        session.record(Event.MOVE, glance)
        return True

    def _audit(self, audit: Audit) -> None:
        session, seen = self._session, []
        if session.glance.reading.phase is not Phase.RESULTS:
            return
        for glance in self._hold():
            seen.append({flaw.subject: flaw for flaw in audit(glance.screen, session.judge)})
            if not seen[-1]:
                return
            evidence = glance
        for subject, flaw in seen[-1].items():
            if len(seen) >= _WITNESSES and all(subject in flaws for flaws in seen):
                session.report(flaw, evidence)

    def _hold(self) -> Iterator[Glance]:
        """The frames of the latest frame's hold, from that one on."""
        session = self._session
        until_s = session.glance.time_s + _ENOUGH_S
        self._fresh = False
        while not self._fresh and session.glance.time_s < until_s:
            yield session.glance
            self._look()

    def _look(self) -> bool:
        """Take the next frame. True if the game has visibly moved on."""
        before, glance = self._session.glance, self._session.look()
        gap_s, changed = glance.time_s - before.time_s, _stance(glance) != _stance(before)
        dark_s = self._session.dropout.seconds if self._session.dropout else 0.0
        self._blind_s = max(self._blind_s, gap_s, dark_s)
        self._fresh |= changed or gap_s >= self._hold_s
        return changed

    def _refuse_if_blind(self) -> None:
        if self._blind_s >= self._hold_s:
            raise BenchFault(
                f"The video stopped for {1000 * self._blind_s:.0f} ms, and the game could not be "
                "followed across the gap. Check its cable, or use a longer --delay."
            )


def _stance(glance: Glance) -> tuple[Phase, int | None] | None:
    """What stays the same throughout a hold. None between holds."""
    reading = glance.reading
    at_rest = reading.phase in ON_THE_BOARD and not reading.busy
    return (reading.phase, reading.turn) if at_rest else None


def _line_to(judge: Judge, observation: Observation, most: int) -> tuple[Move, ...] | None:
    """Right moves, after which the observation shows one more right move and no new fault."""
    assessment, rules = judge.assess(observation), judge.view.rules
    if assessment and all(
        flaw.kind not in ("wrong-move", "illegal-move") and flaw.subject in judge.reported
        for flaw in assessment.flaws
    ):
        return ()
    level = judge.seats[judge.position.turn]
    if not most or level is None or observation.screen is None:
        return None
    shown = judge.view.read(observation.screen).cells
    for move in sorted(rules.strategies[level].allowed(judge.position)):
        if move != PASS and shown[rules.index[move]] == EMPTY:
            continue
        later = judge.record(Observation(Event.MOVE, observation.time_s, move=move))
        rest = None if rules.is_over(later.position) else _line_to(later, observation, most - 1)
        if rest is not None:
            return (move, *rest)
    return None
