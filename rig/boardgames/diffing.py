"""Compares two runs of games for `rig diff`: their moves, their screens and the program's pace."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.result import Result
from rig.evidence.folder import RESULT, parse_record
from rig.suites.diff.result import Difference
from rig.suites.diff.runs import CaseRun
from rig.suites.diff.screens import ScreenChange, StepScreen, first_change, screen_of_text
from rig.suites.diff.speeds import has_moved

_PACE_SHARE, _PACE_S = 0.2, 0.15
"""A reply is timed by two frames of video, of which each may be a few late."""
_FEWEST_REPLIES = 8
_RESULT_SCREEN = "the result"


class GamesComparer:
    """The RunComparer for `rig play` and `rig tournament`."""

    def reads(self, ran: CaseRun) -> bool:
        return ran.result is not None and "games" in (ran.result.model_extra or {})

    def failure(self, ran: CaseRun) -> str:
        return _result_of(ran).gist()

    def differences(
        self, name: str, before: CaseRun, after: CaseRun
    ) -> Iterator[Difference | ScreenChange]:
        if moves := list(_moves(name, before, after)):
            yield from moves
            return
        if change := _screen_change(before, after):
            yield change
        if before.case.bench == after.case.bench:
            yield from _pace(name, before, after)


def _result_of(ran: CaseRun) -> Result:
    assert ran.result is not None
    return parse_record(Result, ran.result.model_dump_json(), f"The {RESULT} of {ran.case.name}")


def _moves(name: str, before: CaseRun, after: CaseRun) -> Iterator[Difference]:
    """The first reply that differs. Once the rig's own moves do, as after a slip, all else will."""
    games = (_result_of(ran).games for ran in (before, after))
    for number, (one, other) in enumerate(zip(*games, strict=False), 1):
        plies = enumerate(zip(one.moves, other.moves, strict=False))
        ply, (was, now) = next(
            ((n, pair) for n, pair in plies if len(set(pair)) > 1), (None, ("", ""))
        )
        if ply is not None:
            if one.start == other.start and other.seats[ply % 2] is not None:
                message = (
                    f"In game {number} the program's move at ply {ply + 1} is {now}, not {was}."
                )
                yield Difference(kind="moves", case=name, message=message)
            return


def _screen_change(before: CaseRun, after: CaseRun) -> ScreenChange | None:
    was, now = ([game.moves for game in _result_of(ran).games[:1]] for ran in (before, after))
    for one, other in zip(_key_screens(before), _key_screens(after), strict=False):
        # Other moves lead to another result, which is no change in the program.
        if (was == now or one.step.said != _RESULT_SCREEN) and (
            change := first_change([one], [other])
        ):
            return change
    return None


def _key_screens(ran: CaseRun) -> Iterator[StepScreen]:
    """The first game's menu and its result, on which no cursor or timing has a say."""
    for seen, judge in _first_game(ran):
        if seen.screen and seen.event is Event.MENU:
            yield screen_of_text("the menu", seen.screen.text)
        elif seen.screen and judge.view.rules.is_over(judge.position):
            yield screen_of_text(_RESULT_SCREEN, seen.screen.text)
            return


def _first_game(ran: CaseRun) -> Iterator[tuple[Observation, Judge]]:
    if ran.folder and (game := GamesFolder(ran.folder).game(1)).screens.exists():
        yield from ((seen, judge) for seen, judge in game.judgements() if seen)


def _pace(name: str, before: CaseRun, after: CaseRun) -> Iterator[Difference]:
    """Compare the program's median time over a move, which a lost key or frame leaves alone."""
    was_s, now_s = _reply_s(before), _reply_s(after)
    if was_s and now_s and has_moved(was_s, now_s, _PACE_SHARE, _PACE_S):
        message = f"The program took {now_s:.2f} s over a move, not {was_s:.2f}."
        yield Difference(kind="pace", case=name, message=message, before=was_s, after=now_s)


def _reply_s(ran: CaseRun) -> float | None:
    """The median time from the picture of a move to that of the program's reply."""
    plies = [(seen, judge) for seen, judge in _first_game(ran) if seen.event is Event.MOVE]
    replies_s = [
        reply.time_s - move.time_s
        for (move, judge), (reply, _) in pairwise(plies)
        if move.screen and reply.screen and not judge.rig_to_move
    ]
    return round(median(replies_s), 3) if len(replies_s) >= _FEWEST_REPLIES else None
