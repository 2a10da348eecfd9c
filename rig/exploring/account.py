"""Puts what an exploration reached, and what it could not tell, into words and figures."""

from collections.abc import Iterator

from rig.exploring import basic
from rig.exploring.code import address_of, unreached_code
from rig.exploring.exploration import MOST_FAULTS, Exploration, Survey
from rig.exploring.result import Reach, Replays, UnreachedCode
from rig.exploring.routes import FRAMES_PER_S
from rig.exploring.stalls import PATIENCE_S
from rig.exploring.tracer import Tracer
from rig.programs.symbols import Symbols, place_in_words
from rig.wording import count

_MOST_UNREACHED = 12


def reach_of(exploration: Exploration, symbols: Symbols) -> Reach:
    seen = exploration.coverage
    ran, parts = seen.instructions, unreached_code(seen.code, seen.banks)
    lines = set(basic.line_numbers(Tracer(exploration.subject.setup).machine.peek))
    # A tape's loader is BASIC too, but nobody needs to know how much of that ran.
    lines_run = lines & seen.basic_lines if len(seen.basic_lines) > 1 or not ran else set()
    stops = (
        f"It stops for good at {each.culprit.in_words(symbols)}, which seems to be its end."
        for each in exploration.endings
        if each.culprit
    )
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
        endings=(*stops, *(f"It {said}." for said in list(seen.endings)[:_MOST_UNREACHED])),
    )


def replays_of(exploration: Exploration) -> Iterator[Replays]:
    for name, survey in exploration.surveys.items():
        faults = sum(bool(each.cause and each.cause.name == name) for each in exploration.faults)
        said = f"{count(faults, 'finding')}." if faults else _said_of(survey)
        yield Replays(hardware=survey.title, seconds=survey.frames // FRAMES_PER_S, said=said)


def doubts_of(exploration: Exploration, symbols: Symbols) -> Iterator[str]:
    """What may be a fault, and could not be proved one."""
    for each in exploration.doubts:
        assert each.culprit is not None
        yield (
            f"From frame {each.route.frames} it shows nothing new and heeds no key for over "
            f"{PATIENCE_S} s, round {each.culprit.in_words(symbols)}. It may only be busy."
        )
    if len(exploration.faults) == MOST_FAULTS:
        yield f"Only the first {MOST_FAULTS} findings are given. Mend them, and explore again."


def _said_of(survey: Survey) -> str:
    if survey.obstacle:
        return survey.obstacle
    if survey.changes_picture:
        return "The picture differs, but no harm was shown. Random numbers would explain it."
    return "No harm was seen."
