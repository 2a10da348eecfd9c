"""Follows a game in which the program plays both sides, and waits for nobody.

The game must hold each position still for a while, and look busy or change the turn between one
and the next. So the video divides into holds: one stretch of still frames for each ply. A right
picture is accepted at once, and a wrong one only if its whole hold is wrong in the same way.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from rig.boardgames.judge import ON_THE_BOARD, Event, Judge, Observation
from rig.boardgames.referee.frame_evidence import FRAMES_TO_PROVE_WRONG, FrameEvidence
from rig.boardgames.referee.plies import ENDLESS, has_ended, most_plies, no_reply
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    AskJudge,
    Stall,
    StateMachine,
    TakeFrame,
    record,
    report,
)
from rig.boardgames.rules import EMPTY, PASS, Move
from rig.boardgames.view import Flaw, Phase
from rig.errors import BenchFault
from rig.screen.screen import Screen

Audit: TypeAlias = Callable[[Screen, Judge], Iterable[Flaw]]
"""Checks a game's results for what one game's judge cannot know, such as a running tally."""

_FRAMES_TO_A_HOLD = FRAMES_TO_PROVE_WRONG + 3
"""The frames that a hold must last. One may be torn at each end, and one lost."""
_HOLD_STEP_MS = 50
_ENOUGH_S = 0.5
"""Watching a wrong picture for longer would add nothing."""
_MOST_UNSEEN_PLIES = 6


def shortest_hold_ms(frame_period_s: float) -> int:
    """For how long a game must hold each position, for video at this rate to follow it."""
    # In coarse steps, so that a little jitter does not change the answer from run to run.
    return _HOLD_STEP_MS * max(2, round(_FRAMES_TO_A_HOLD * 1000 * frame_period_s / _HOLD_STEP_MS))


def watch_plies(state: GameState, hold_s: float, audit: Audit) -> StateMachine[bool]:
    """Judge each position, and audit the result. False if the opening could not be read."""
    missed = state.gap_s >= hold_s or state.dropout is not None
    tracker = yield from _follow(_HoldTracker(state, hold_s, missed_a_hold=missed), Event.STILL)
    if tracker.state.judge.start is None:
        return False
    for _ in range(most_plies(state.rules)):
        if has_ended(tracker.state):
            yield from _audit(tracker, audit)
            return True
        tracker = yield from _follow(tracker, Event.MOVE)
    raise Stall(ENDLESS)


@dataclass(frozen=True)
class _HoldTracker:
    """The referee's state, and where the video stands among the holds."""

    state: GameState
    hold_s: float
    missed_a_hold: bool
    """Whether a position may have come and gone without being judged."""
    fresh: bool = True
    """Whether the latest frame belongs to a hold that has not been examined yet."""
    blind_s: float = 0.0
    """The longest gap in the video since the last ply."""

    def after_frame(self, state: GameState) -> "_HoldTracker":
        new_hold = (
            _phase_and_turn(state) != _phase_and_turn(self.state) or state.gap_s >= self.hold_s
        )
        blind_s = max(self.blind_s, state.gap_s, state.dropout.seconds if state.dropout else 0.0)
        return replace(self, state=state, fresh=self.fresh or new_hold, blind_s=blind_s)

    def within_hold(self, began_s: float) -> bool:
        return not self.fresh and self.state.shown_s < began_s + _ENOUGH_S

    def refuse_if_blind(self) -> None:
        if self.blind_s >= self.hold_s:
            raise BenchFault(
                f"The video stopped for {1000 * self.blind_s:.0f} ms, and the game could not be "
                "followed across the gap. Check its cable, or use a longer --delay."
            )


def _phase_and_turn(state: GameState) -> tuple[Phase, int | None] | None:
    """The phase and the turn, which stay the same throughout a hold. None between holds."""
    reading = state.reading
    at_rest = reading.phase in ON_THE_BOARD and not reading.busy
    return (reading.phase, reading.turn) if at_rest else None


def _follow(tracker: _HoldTracker, event: Event) -> StateMachine[_HoldTracker]:
    """Judge the next hold that shows the event."""
    deadline_s = tracker.state.now_s + tracker.state.view.pace.answer_s
    while True:
        if tracker.fresh and _phase_and_turn(tracker.state):
            tracker, records = yield from _examine_hold(tracker, event)
            for each in records:
                tracker = replace(tracker, state=(yield each), blind_s=0.0)
            if records:
                return tracker
            tracker = replace(tracker, missed_a_hold=True)
        else:
            tracker = tracker.after_frame((yield TakeFrame()))
        if tracker.state.shown_s > deadline_s:
            tracker.refuse_if_blind()
            raise no_reply(tracker.state)


def _examine_hold(
    tracker: _HoldTracker, event: Event
) -> StateMachine[tuple[_HoldTracker, list[AskJudge]]]:
    """Examine the current hold, and return what to record of it, if anything."""
    evidence, began_s = FrameEvidence.of(tracker.state, event), tracker.state.shown_s
    tracker = replace(tracker, fresh=False)
    while tracker.within_hold(began_s):
        state = tracker.state
        evidence = evidence.with_frame(state)
        if chosen := evidence.flashing or evidence.right:
            return tracker, [record(state, event, chosen.sighting)]
        if state.judge.start and (records := _catching_up(state, event)):
            return tracker, records
        tracker = tracker.after_frame((yield TakeFrame()))
    return tracker, _of_wrong_hold(tracker, evidence)


def _of_wrong_hold(tracker: _HoldTracker, evidence: FrameEvidence) -> list[AskJudge]:
    state, best = tracker.state, evidence.unanimous()
    if best is None:
        return []
    if best.errors and not evidence.lasting_errors:
        # Noise has spoilt a different part of each frame, and each part was right in another.
        if state.judge.start is None:
            return _agreed_opening(state, evidence)
        return [record(state, evidence.event, None, best.assessment.move)]
    tracker.refuse_if_blind()
    if state.judge.start is None and tracker.missed_a_hold:
        # Moves turn stones, so no later position tells what the opening was.
        raise BenchFault(
            "The video missed the opening of a round, so the round could not be followed. "
            "Check its cable, or use a longer --delay."
        )
    return [record(state, evidence.event, best.sighting)]


def _agreed_opening(state: GameState, evidence: FrameEvidence) -> list[AskJudge]:
    """Record the opening if enough noisy frames agree on it, and none shows another."""
    starts = [c.assessment.start for c in evidence.candidates for _ in range(c.frames)]
    shown = [start for start in starts if start]
    if len(shown) < FRAMES_TO_PROVE_WRONG or len(set(shown)) > 1:
        return []
    return [AskJudge(Observation(Event.STILL, state.now_s, start=state.rules.to_text(shown[0])))]


def _catching_up(state: GameState, event: Event) -> list[AskJudge]:
    """Record plies that the video missed, if they lead to the latest picture, and then that."""
    latest = record(state, Event.MOVE, state.sighting)
    unseen = _unseen_moves(state.judge, latest.observation, _MOST_UNSEEN_PLIES)
    if unseen is None or (not unseen and event is Event.MOVE):
        return []
    return [*(record(state, Event.MOVE, None, move) for move in unseen), latest]


def _audit(tracker: _HoldTracker, audit: Audit) -> StateMachine[None]:
    """Report what the audit finds in every frame of the results' hold."""
    if tracker.state.reading.phase is not Phase.RESULTS:
        return
    seen, began_s = [], tracker.state.shown_s
    tracker = replace(tracker, fresh=False)
    while tracker.within_hold(began_s):
        evidence = tracker.state.sighting
        seen.append({flaw.subject: flaw for flaw in audit(evidence.screen, tracker.state.judge)})
        if not seen[-1]:
            return
        tracker = tracker.after_frame((yield TakeFrame()))
    for subject, flaw in seen[-1].items():
        if len(seen) >= FRAMES_TO_PROVE_WRONG and all(subject in flaws for flaws in seen):
            yield report(flaw, evidence)


def _unseen_moves(judge: Judge, observation: Observation, most: int) -> tuple[Move, ...] | None:
    """Find up to `most` right moves after which the observation shows one more, with no fault."""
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
        rest = (
            None if rules.is_over(later.position) else _unseen_moves(later, observation, most - 1)
        )
        if rest is not None:
            return (move, *rest)
    return None
