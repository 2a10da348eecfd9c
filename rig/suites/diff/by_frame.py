"""`rig compare` with presses: each bench is followed beside the reference machine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rig.bench.bench import Ability, require
from rig.bench.reference.machines import Reference
from rig.bench.reference.running import ReferenceRun
from rig.errors import BenchFault, UsageError
from rig.evidence.folder import StepMark
from rig.screen.bitmap import SPECKS
from rig.spectrum.cells import cells_with
from rig.spectrum.display import pixels_at
from rig.suites.diff.following import Follow, Followed
from rig.suites.diff.page import Illustration
from rig.suites.diff.pairs import BenchDifferences, BenchPair, HardwareCause, with_causes
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun, run_in
from rig.suites.diff.screens import ScreenChange, cells_and_border, places_of
from rig.suites.diff.steps import StepScreen
from rig.testing.load import PreparedLoad
from rig.testing.matching import SMALL_MARK_PIXELS
from rig.testing.outcome import Answer, Outcome
from rig.testing.session import Session
from rig.testing.steps.frames import WaitForFrame
from rig.wording import cells_at

_SAME_TIME_FRAMES = 50
_UNSEEN_FRAMES = 30
"""A difference may begin so long before a bench's video can show it."""


@dataclass(frozen=True)
class _Side:
    """How one bench went beside the reference."""

    load: PreparedLoad
    ran: CaseRun
    seen: Followed
    has_reset: bool
    watched_frames: int
    """How far it was watched for a reset."""
    resets_alone: bool

    @property
    def misses_reset(self) -> bool:
        return self.seen.reference_reset is not None and not self.has_reset

    @property
    def has_parted(self) -> bool:
        return self.seen.misfit is not None or self.resets_alone or self.misses_reset

    @property
    def frame(self) -> int:
        """That in which it was first seen to differ from the reference, or else the last seen."""
        if self.seen.misfit:
            return self.seen.misfit.picture.frame
        reset = self.seen.reference_reset
        return self.seen.pictures[-1].frame if reset is None else reset


def check_by_frame(pair: BenchPair) -> None:
    """Raise UsageError if two benches cannot be compared by frame."""
    program = pair.standard.program
    if pair.standard.request.keys:
        raise UsageError("--keys are not timed by frame, so put them among the presses.")
    for load in pair.loads:
        require({Ability.FRAMES: "comparing by frame"}, load.settings.abilities)
        if load.program.presses != program.presses:
            raise UsageError(
                f"The keys of {program.name} fall in other frames on each of these benches. "
                "Compare two that have the same machine and joystick."
            )


def compare_by_frame(
    pair: BenchPair, folder: Path, tell: Callable[[str], None]
) -> BenchDifferences:
    """Follow each bench beside the reference. Raises if any run comes to no verdict."""
    sides = [_confirmed(pair, load, folder, tell) for load in pair.to_explain]
    parted = sorted((side for side in sides if side.has_parted), key=lambda side: side.frame)
    runs = {side.load: side.ran for side in sides}
    if pair.standard not in runs:
        runs[pair.standard] = _film_of_standard(pair, parted, folder, tell)
    first, second = (runs[load] for load in pair.loads)
    shown, notes = {}, []
    if parted:
        causes = [_causes_of(pair, side) for side in parted]
        _require_unlike(parted, causes)
        difference = with_causes(_difference(pair, parted[0], causes[0]), causes[0])
        shown[difference] = Illustration(first.report, second.report, _change(pair, parted[0]))
    elif (reset := sides[0].seen.reference_reset) is not None:
        notes.append(f"Both machines reset, in frame {reset}. What follows was not compared.")
    return BenchDifferences((first, second), shown, list(_left_out(pair.case, sides)), notes)


def _end_frame(pair: BenchPair) -> int:
    program = pair.standard.program
    wait_frames = pair.standard.request.wait_after(program) / pair.reference.model.frame_s
    return max(program.end_frame + round(wait_frames), 1)


def _confirmed(
    pair: BenchPair, load: PreparedLoad, folder: Path, tell: Callable[[str], None]
) -> _Side:
    """Follow a bench, and if it differs, show from a new load that its video did not lie."""
    first = _followed(pair, load, _end_frame(pair), pair.folder_of(load, "a", folder), tell)
    if not first.has_parted or first.seen.video.exact:
        return first
    end_frame = min(first.frame + _SAME_TIME_FRAMES, _end_frame(pair))
    if not _followed(pair, load, end_frame, pair.folder_of(load, "b", folder), tell).has_parted:
        raise BenchFault(
            f"In frame {first.frame} {load.bench_name} was unlike the reference, but not so from "
            "a new load. Its video may have frozen or a key may have been lost, which "
            "`rig doctor` tests. Or else the program does not do the same each time."
        )
    return first


def _followed(
    pair: BenchPair, load: PreparedLoad, end_frame: int, out: Path, tell: Callable[[str], None]
) -> _Side:
    program, found = pair.standard.program, list[tuple[Followed, bool, int]]()

    def work(session: Session) -> Outcome[object]:
        outcome = session.do(Follow(reference=pair.reference, program=program, end_frame=end_frame))
        if outcome.answer is Answer.CANNOT_TELL:
            raise outcome.error()
        assert outcome.value is not None
        no_reset = session.last_outcome()
        found.append((outcome.value, not no_reset.met, session.bench.frames.current))
        return no_reset if outcome.met else outcome

    load.perform(work, out, tell, film_passes=True).raise_if_cut_short()
    [(seen, has_reset, frames)] = found
    alone = has_reset and not ReferenceRun(pair.reference, program).has_reset_by(frames)
    return _Side(load, run_in(out), seen, has_reset, frames, alone)


def _film_of_standard(
    pair: BenchPair, parted: Sequence[_Side], folder: Path, tell: Callable[[str], None]
) -> CaseRun:
    """Run the bench that is the reference to just past the difference, for the page's sake."""

    def work(session: Session) -> Outcome[None]:
        if parted:
            session.do(WaitForFrame(frame=parted[0].seen.pictures[-1].frame))
        return session.last_outcome()

    out = pair.folder_of(pair.standard, "a", folder)
    pair.standard.perform(work, out, tell, film_passes=bool(parted)).raise_if_cut_short()
    return run_in(out)


def _run_of(pair: BenchPair, machine: Reference, side: _Side) -> ReferenceRun:
    """Run the program on a machine. Each model has its own, as tapes load differently on it."""
    owner = pair.standard if machine.model is pair.reference.model else side.load
    return ReferenceRun(machine, owner.program)


def _causes_of(pair: BenchPair, side: _Side) -> list[HardwareCause]:
    def does_the_same(machine: Reference) -> bool:
        run = _run_of(pair, machine, side)
        frames = side.watched_frames if side.has_reset else side.seen.pictures[-1].last
        return side.seen.fits(run) and run.has_reset_by(frames) == side.has_reset

    return pair.causes_of(side.load, does_the_same)


def _require_unlike(parted: Sequence[_Side], causes: Sequence[Sequence[HardwareCause]]) -> None:
    """Raise BenchFault if two benches left the reference together, and so may still be alike."""
    if len(parted) == 1 or parted[1].frame - parted[0].frame > _SAME_TIME_FRAMES:
        return
    one, other = ({cause.variant.machine for cause in each} for each in causes)
    if not (one or other) or one & other:
        raise BenchFault(
            f"Both benches leave the reference machine at about frame {parted[0].frame}, so they "
            "cannot be followed further. Compare each with the bench `emulator`."
        )


def _difference(pair: BenchPair, side: _Side, causes: Sequence[HardwareCause]) -> Difference:
    name, other_name = side.load.bench_name, pair.other_name(side.load)
    frame, misfit, said = _first_frame(pair, side, causes), side.seen.misfit, []
    if is_reset := side.resets_alone or side.misses_reset:
        said.append(f"Only on {name if side.resets_alone else other_name} does the machine reset.")
    if misfit:
        said.append(
            f"In frame {frame}, {name} first shows a picture that {other_name} never drew at about "
            f"that time. It differs in {cells_and_border(misfit.cells, misfit.is_border_wrong)}."
        )
    else:
        said.append(f"They are alike until frame {frame}.")
    return Difference(
        kind="reset" if is_reset else "screen",
        case=pair.case,
        message=" ".join(said),
        frame=frame,
        cells=places_of(misfit.cells) if misfit else (),
    )


def _first_frame(pair: BenchPair, side: _Side, causes: Sequence[HardwareCause]) -> int:
    """The frame in which a difference began: exact if a machine explains it, or else as seen."""
    if not (causes and side.seen.misfit):
        return side.frame
    first, last = max(side.frame - _UNSEEN_FRAMES, 0), side.seen.misfit.picture.last
    runs = (_run_of(pair, each, side) for each in (pair.reference, causes[0].variant.machine))
    frames = zip(*(run.pictures(first, last) for run in runs), strict=True)
    unlike = [not np.array_equal(one.phases[0], other.phases[0]) for one, other in frames]
    began_earlier = first > 0 and unlike[0]
    return first + unlike.index(True) if any(unlike) and not began_earlier else side.frame


def _change(pair: BenchPair, side: _Side) -> ScreenChange | None:
    if (misfit := side.seen.misfit) is None:
        return None
    mark = StepMark(number=0, said=f"frame {side.frame}")
    seen, nearest = StepScreen(mark, misfit.picture.screen), StepScreen(mark, misfit.nearest)
    return (
        ScreenChange(seen, nearest) if side.load is pair.loads[0] else ScreenChange(nearest, seen)
    )


def _left_out(case: str, sides: Sequence[_Side]) -> Iterator[LeftOut]:
    for side in sides:
        name = side.load.bench_name
        if places := places_of(side.seen.unclear):
            message = f"What the video of {name} seldom showed clearly: {cells_at(places)}."
            yield LeftOut(kind="moving", case=case, message=message, cells=places)
        if places := places_of(cells_with(pixels_at(side.seen.lost))):
            message = f"The pixels that the load on {name} lost, in {cells_at(places)}."
            yield LeftOut(kind="ignored", case=case, message=message, cells=places)
        if not side.seen.video.exact:
            message = f"What {name} showed only for a moment, or a few frames early or late."
            yield LeftOut(kind="timing", case=case, message=message)
        if side.seen.video.noisy:
            message = (
                f"What the noisy video of {name} may get wrong in a cell: {SPECKS} stray pixels, "
                f"and the colour of a mark of up to {SMALL_MARK_PIXELS}."
            )
            yield LeftOut(kind="screens", case=case, message=message)
    yield LeftOut(kind="sound", case=case, message="The sound, and a border of several colours.")
