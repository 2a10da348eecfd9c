"""The step `expect_motion`, which checks what never rests for long enough to be a golden screen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rig.bench.bench import Ability, GoldenComparer, Sighting
from rig.bench.reference.machines import Reference
from rig.bench.reference.running import ReferenceRun
from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, Bitmap
from rig.spectrum.cells import Flags, by_cell
from rig.spectrum.display import PAPER_AREA, pixels_at
from rig.testing.files import FileName
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.matching import VideoTraits
from rig.testing.outcome import Answer, Outcome, ScreenMismatch, State, with_last_screen
from rig.testing.step import Context, Duration, File, Preflight, Regions, Step
from rig.vision.drawing import draw_screen
from rig.vision.golden.comparing import Comparison, cells_outside
from rig.vision.golden.discrepancies import Detail
from rig.vision.golden.files import Golden, name_cells
from rig.vision.golden.flashing import changed_cells
from rig.vision.golden.motion import Motion, Pixels, read_motion, shades_read

_FRAMES_ON_VIDEO = 2
"""Video misses frames. Two different ones show that the thing is there, and that it moves."""
_LATE_FRAMES = 50
"""A wired bench may come to a step so much later than an emulator, and miss its first frames."""


class ExpectMotion(Step[None]):
    """Wait for the frames of something that moves, which a .png has one below another.

    An emulator must show every one of them, and video any two. Only the cells that differ among
    them are compared, but for regions of (row, column, rows, columns).

    Video compares each frame as it does a golden screen, with the same choice of `detail`.
    """

    name = "expect_motion"
    watches = True

    file: File
    ignore: Regions = ()
    timeout_s: Duration = 1
    detail: Detail = "pixels"

    def run(self, context: Context) -> Outcome[None]:
        path, updates = context.files.path(self.file), context.options.updates
        if updates and VideoTraits.of(context.bench.video).exact:
            return self._update(context, path, updates)
        return self._compare(context, self._read(path))

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        path, updates = context.files.path(self.file), context.options.updates
        drafted = updates and updates.current(path, self._read)
        return self._compare(context, drafted or self._read(path))

    def prepare(self, preflight: Preflight, state: State) -> State:
        if preflight.updating:
            preflight.files.output(self.file)
        else:
            self._read(preflight.files.path(self.file))
        return state

    def inputs(self) -> Sequence[FileName]:
        return (self.file,)

    def _read(self, path: Path) -> Motion:
        if not path.exists():
            raise UsageError(
                f"There is no golden motion {self.file}. Update the test on an emulator to make it."
            )
        return read_motion(path, cells_outside(self.ignore))

    def _compare(self, context: Context, motion: Motion) -> Outcome[None]:
        if not VideoTraits.of(context.bench.video).exact:
            return self._compare_video(context, motion)
        seen = self._watch(context, tally := _Tally(motion, context.state), len(motion.frames))
        return seen if seen.met else self._mismatch(seen, seen.said, tally)

    def _compare_video(self, context: Context, motion: Motion) -> Outcome[None]:
        """Video misses frames and may blur the rest, so only the reference machine finds fault."""
        bench, viewer = context.bench, context.viewer
        can_replay = Ability.FRAMES in bench.abilities and viewer.last_input_s == viewer.loaded_s
        first_frame = bench.frames.current if can_replay and context.state.program else None
        tally = _VideoTally(
            motion, context.state, lambda golden: bench.video.comparer(golden, (), self.detail)
        )
        seen = self._watch(context, tally, _FRAMES_ON_VIDEO)
        if first_frame is not None and not self._reference_shows(context, motion, first_frame):
            if not seen.met:
                said = f"{seen.said} The reference machine does not show them all either."
                return self._mismatch(seen, said, tally)
            doubt = "The reference machine does not show them all, and video cannot tell."
        elif seen.met:
            return seen
        elif tally.blindness:
            said = f"This video could not have failed {self.file}, since {tally.blindness}."
            return replace(seen, answer=Answer.CANNOT_TELL, said=said)
        else:
            doubt = "The video may have missed or blurred the others."
        said = f"{seen.said} {doubt} Run the test on an emulator."
        return replace(seen, answer=Answer.CANNOT_TELL, said=said)

    def _watch(self, context: Context, tally: "_Tally", needed: int) -> Outcome[None]:
        watched = context.viewer.watch(lambda seen: tally.add_seen(seen) >= needed, self.timeout_s)
        seen = Outcome[None](sighting=watched.sighting, given=watched.given)
        said = f"{len(tally.shown)} of the {len(tally.motion.frames)} frames of {self.file}"
        if watched.met:
            return replace(seen, said=f"Saw {said}.")
        said = f"Waited {self.timeout_s:g} s, and saw {said}."
        return replace(seen, answer=Answer.NOT_MET, said=said)

    def _reference_shows(self, context: Context, motion: Motion, first_frame: int) -> bool:
        """Whether the reference machine shows every frame, in a watch that begins at this one."""
        bench, program = context.bench, context.state.program
        assert program is not None
        run = ReferenceRun(Reference.usual(bench.model, bench.description.joystick), program)
        tally, length = _Tally(motion, context.state), self.timeout_s / bench.model.frame_s
        last_frame = max(first_frame + math.ceil(length) + 1, bench.frames.current)
        for frame in range(max(first_frame - _LATE_FRAMES, 0), last_frame + 1):
            [drawn] = run.pictures(frame, frame)
            tally.add(drawn.phases[0][PAPER_AREA].astype(np.int8))
            if len(tally.shown) == len(motion.frames):
                return True
        return False

    def _mismatch(self, seen: Outcome[None], said: str, tally: "_Tally") -> Outcome[None]:
        failed = replace(seen, answer=Answer.NOT_MET, error_type=with_last_screen(ScreenMismatch))
        if tally.nearest_miss is None:
            return replace(failed, said=said)
        number, wrong = tally.motion.nearest(shades_read(tally.nearest_miss.screen.bitmap))
        pictures = {
            "Expected": tally.motion.picture(number),
            "Seen": draw_screen(tally.nearest_miss.screen),
        }
        said += f" The nearest picture that is none of them differs in {name_cells(wrong > 0)}."
        return replace(failed, said=said, pictures=pictures)

    def _update(self, context: Context, path: Path, updates: GoldenUpdates) -> Outcome[None]:
        sightings: list[Sighting] = []
        motion = updates.current(path, self._read)
        tally = _Tally(motion, context.state) if motion else None

        def has_shown_all(seen: Sighting) -> bool:
            sightings.append(seen)
            return tally is not None and tally.add_seen(seen) == len(tally.motion.frames)

        if (watched := context.viewer.watch(has_shown_all, self.timeout_s)).met:
            updates.matched(path, context.options.test_name)
            return Outcome(said=f"Saw every frame of {self.file}.", sighting=watched.sighting)
        steady = cells_outside(self.ignore) & ~context.bench.video.golden_of(sightings).flashing
        bitmaps = [each.screen.bitmap for each in sightings]
        if (motion := Motion.without_flash(bitmaps, steady)) is None:
            said = f"Nothing moved for {self.timeout_s:g} s, so {self.file} cannot be made."
            return Outcome(Answer.NOT_MET, said, sighting=watched.sighting)
        updates.draft(path, str(self.file), motion, context.options.test_name)
        return Outcome()


class _Tally:
    """Counts the frames of a motion that have shown exactly."""

    def __init__(self, motion: Motion, state: State) -> None:
        self.motion = motion
        self.shown: set[int] = set()
        self.nearest_miss: Sighting | None = None
        self._fewest_wrong = np.inf
        self._kept: Flags = np.asarray(~by_cell(pixels_at(state.lost)).any(axis=0))

    def add(self, picture: Pixels) -> int:
        """Count a picture. Returns how many of its pixels are wrong, or 0 if it is a frame."""
        number, wrong = self.motion.nearest(picture)
        if wrong[self._kept].any():
            return int(wrong.sum())
        self.shown.add(number)
        return 0

    def add_seen(self, seen: Sighting) -> int:
        """Count what a bench showed. Returns how many of the frames have shown."""
        self._note_miss(seen, self.add(shades_read(seen.screen.bitmap)))
        return len(self.shown)

    def _note_miss(self, seen: Sighting, wrong_pixels: int) -> None:
        if 0 < wrong_pixels < self._fewest_wrong:
            self.nearest_miss, self._fewest_wrong = seen, wrong_pixels


class _VideoTally(_Tally):
    """Counts the frames of a motion that match as golden screens do, each in one frame of video."""

    def __init__(
        self, motion: Motion, state: State, comparer: Callable[[Golden], GoldenComparer]
    ) -> None:
        super().__init__(motion, state)
        self.blindness: str | None = None
        """Why this video could not have shown a fault in one of them, if it could not."""
        self._comparer = comparer
        self._compared = motion.moving & self._kept
        self._last: Bitmap | None = None

    def add_seen(self, seen: Sighting) -> int:
        # Digital video gives one reading for as long as the picture stands still.
        is_new, self._last = seen.screen.bitmap is not self._last, seen.screen.bitmap
        number, wrong = self.motion.nearest(shades_read(seen.screen.bitmap))
        if is_new and number not in self.shown:
            if self._is_only(number, seen):
                self.shown.add(number)
            else:
                self._note_miss(seen, int(wrong.sum()))
        return len(self.shown)

    def _is_only(self, number: int, seen: Sighting) -> bool:
        """Whether a picture is this frame, and is proved to be none that has shown before."""
        colours = (self.motion.frames[number] % COLOURS).astype(np.uint8)
        # The reading rules out most pictures at once, so that the next frames are not missed.
        if changed_cells(seen.screen.bitmap, colours)[self._compared].any():
            return False
        found = self._compare(number, seen)
        self.blindness = self.blindness or found.blindness
        is_unlike = (found.differing.any(axis=0) | found.unreadable)[self._compared].any()
        if is_unlike or found.blindness:
            return False
        return all(self._compare(n, seen).differing[:, self._compared].any() for n in self.shown)

    def _compare(self, number: int, seen: Sighting) -> Comparison:
        golden = self.motion.golden(number)
        # What stands still shows the video's usual errors, unless it has changed or has stripes.
        is_usual = ~(changed_cells(seen.screen.bitmap, golden.colours) | golden.striped)
        golden = replace(golden, given=golden.given & (self._compared | is_usual & self._kept))
        return self._comparer(golden).compare([(seen.frame.image, seen.screen)])
