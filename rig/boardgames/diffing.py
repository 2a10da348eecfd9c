"""Compares two runs of games for `rig diff`: their moves, their screens and the program's pace."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest
from statistics import median

from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.result import Result
from rig.errors import UsageError
from rig.evidence.folder import LIMIT_BYTES, RESULT, LaterFormat, parse_record
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun
from rig.suites.diff.screens import ScreenChange, screen_of_text
from rig.suites.diff.speeds import has_moved
from rig.suites.diff.steps import KeptSteps, StepScreen
from rig.userfiles import read_bytes
from rig.wording import count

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
    ) -> Iterator[Difference | ScreenChange | LeftOut]:
        # A run logs its load, and the start and the end of each game.
        kept = (KeptSteps.read(ran, 1 + 2 * len(_result_of(ran).games)) for ran in (before, after))
        missing = [said for each in kept for said in each.missing]
        cut_short = [said for ran in (before, after) for said in _missing_screens(ran)]
        for message in dict.fromkeys([*missing, *cut_short]):
            yield LeftOut(kind="evidence", case=name, message=message)
        yield from (moves := list(_moves(name, before, after)))
        if cut_short or any(isinstance(each, Difference) for each in moves):
            return
        yield from _screens(name, before, after)
        if before.case.bench == after.case.bench:
            yield from _pace(name, before, after)


def _missing_screens(ran: CaseRun) -> Iterator[str]:
    """Say which games have lost any of the screens that they were judged by."""
    if ran.folder is None or ran.record is None:
        return
    for number, game in enumerate(_result_of(ran).games, 1):
        folder = GamesFolder(ran.folder).game(number)
        if (
            ran.record.job == "tournament"
            and ran.record.events is None
            and not folder.path.exists()
        ):
            continue  # An older tournament may have been stored without its games' folders.
        try:
            # Only the first game's screens are compared, so only they need be judged again.
            lines = (
                sum(1 for _ in folder.judgements())
                if number == 1
                else read_bytes(folder.screens, LIMIT_BYTES).count(b"\n")
            )
        except LaterFormat:
            raise
        except UsageError as damage:
            yield str(damage) if folder.screens.exists() else f"{folder.screens} is missing."
        else:
            if lines <= game.observations:
                yield f"{folder.screens} is cut short after {count(lines, 'line')}."


def _result_of(ran: CaseRun) -> Result:
    assert ran.result is not None
    return parse_record(Result, ran.result.model_dump_json(), f"The {RESULT} of {ran.case.name}")


def _moves(name: str, before: CaseRun, after: CaseRun) -> Iterator[Difference | LeftOut]:
    """The first reply that differs. Once the rig's own moves do, as after a slip, all else will."""
    games = (_result_of(ran).games for ran in (before, after))
    for number, (one, other) in enumerate(zip_longest(*games), 1):
        if one is None or other is None:
            message = f"The games from game {number} on, which only one run played."
            yield LeftOut(kind="moves", case=name, message=message)
            return
        plies = enumerate(zip_longest(one.moves, other.moves))
        ply, (was, now) = next(
            ((n, pair) for n, pair in plies if len(set(pair)) > 1), (None, ("", ""))
        )
        if ply is None:
            continue
        if not (was and now):
            message = f"The moves of game {number} from ply {ply + 1} on, which only one run has."
            yield LeftOut(kind="moves", case=name, message=message)
            continue
        if one.start == other.start and other.seats[ply % 2] is not None:
            message = f"In game {number} the program's move at ply {ply + 1} is {now}, not {was}."
            yield Difference(kind="moves", case=name, message=message)
        else:
            message = (
                f"All moves after ply {ply} of game {number}, where the rig's own play differs."
            )
            yield LeftOut(kind="moves", case=name, message=message)
        return


def _screens(name: str, before: CaseRun, after: CaseRun) -> Iterator[ScreenChange | LeftOut]:
    was, now = ([game.moves for game in _result_of(ran).games[:1]] for ran in (before, after))
    ones, others = ({each.step: each for each in _key_screens(ran)} for ran in (before, after))
    # Other moves lead to another result, which is no change in the program.
    steps = [
        step for step in ones if step in others and (was == now or step.said != _RESULT_SCREEN)
    ]
    if differing := [s for s in steps if ones[s].settled.differs_from(others[s].settled)]:
        yield ScreenChange(ones[differing[0]], others[differing[0]])
    but = f", but for the text of {' and '.join(step.said for step in steps)}" if steps else ""
    message = f"The games' screens and sounds, beyond what the referee checks{but}."
    yield LeftOut(kind="screens", case=name, message=message)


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


def _pace(name: str, before: CaseRun, after: CaseRun) -> Iterator[Difference | LeftOut]:
    """Compare the program's median time over a move, which a lost key or frame leaves alone."""
    was_s, now_s = _reply_s(before), _reply_s(after)
    if not (was_s and now_s):
        message = f"The program's pace, as a run timed under {_FEWEST_REPLIES} of its replies."
        yield LeftOut(kind="speed", case=name, message=message)
    elif has_moved(was_s, now_s, _PACE_SHARE, _PACE_S):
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
