"""Summarises an exploration: what it reached, what it replayed, and what it could not prove."""

from collections.abc import Iterator

from rig.exploring import basic
from rig.exploring.exploration import Exploration, ReplaySummary
from rig.exploring.result import PossibleHang, Reach, Replays, UnreachedCode
from rig.exploring.routes import FRAMES_PER_S, Route
from rig.exploring.stalls import PATIENCE_S
from rig.exploring.tracer import Tracer
from rig.programs.code import Instruction, address_of, unreached_code
from rig.programs.presses_file import as_written
from rig.programs.symbols import Symbols, place_in_words
from rig.wording import count

_MOST_UNREACHED = 12


def reach_of(exploration: Exploration, symbols: Symbols) -> Reach:
    seen = exploration.coverage
    ran, parts = seen.instructions, unreached_code(seen.code, seen.banks)
    lines = set(basic.line_numbers(Tracer(exploration.target.setup).machine.peek))
    # A tape's loader is BASIC too, but nobody needs to know how much of that ran.
    lines_run = lines & seen.basic_lines if len(seen.basic_lines) > 1 or not ran else set()
    stops = (
        f"It stops for good at {each.culprit.in_words(symbols)}, which seems to be its end."
        for each in exploration.endings
        if each.culprit
    )
    moving_ends = (
        f"It goes on for ever at {each.running.in_words(symbols)}, which seems to be its end."
        for each in exploration.search.deaf_loops
        if each.is_ending
    )
    reports = (f"It {said}." for said in list(seen.endings)[:_MOST_UNREACHED])
    return Reach(
        seconds=round(exploration.search.frames / FRAMES_PER_S, 1),
        instructions_run=ran,
        instructions_known=ran + sum(part.instructions for part in parts),
        unreached=tuple(
            UnreachedCode(
                where=place_in_words(address_of(at), symbols, at >> 16), instructions=size
            )
            for at, size in parts[:_MOST_UNREACHED]
        ),
        basic_lines_run=len(lines_run),
        basic_lines_unseen=tuple(sorted(lines - lines_run)) if lines_run else (),
        screens=len(seen.screens),
        keys=tuple(map(str, seen.keys_answered)),
        endings=(*stops, *moving_ends, *reports),
    )


def replays_of(exploration: Exploration) -> Iterator[Replays]:
    for name, replays in exploration.replays.items():
        faults = sum(bool(each.cause and each.cause.name == name) for each in exploration.faults)
        said = f"{count(faults, 'finding')}." if faults else _said_of(replays)
        yield Replays(hardware=replays.title, seconds=replays.frames // FRAMES_PER_S, said=said)


def doubts_of(exploration: Exploration, symbols: Symbols) -> Iterator[PossibleHang]:
    """Each place where the program may have hung, which could not be proved."""

    def doubt(route: Route, running: Instruction, other_cause: str) -> PossibleHang:
        message = (
            f"From frame {route.frames} it answers no key for over {PATIENCE_S} s, and keeps "
            f"running {running.in_words(symbols)}. It may have hung, or {other_cause}."
        )
        return PossibleHang(message=message, presses=as_written(route.presses), frame=route.frames)

    for each in exploration.doubts:
        assert each.culprit is not None
        yield doubt(each.route, each.culprit, "only be busy")
    for loop in exploration.search.deaf_loops:
        if not loop.is_ending:
            yield doubt(loop.route, loop.running, "be at an ending that moves or plays for ever")


def _said_of(replays: ReplaySummary) -> str:
    if replays.reason_to_skip:
        return replays.reason_to_skip
    if replays.changes_picture:
        return "The picture differs, but no harm was shown. Random numbers would explain it."
    return replays.all_clear
