"""The steps for a program's timing: `wait_for_frame`, `wait_for_time` and `require_model`."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import Field

from rig.bench.bench import Ability
from rig.errors import UsageError
from rig.programs.presses_file import MOST_FRAMES
from rig.programs.program import Program
from rig.spectrum.models import Model
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import Context, Preflight, Step, Timeout
from rig.wording import count

_LATE_FRAMES = 2
"""A test that reaches a frame this late may have missed what that frame showed."""
_LATE_S = 0.1


class WaitForFrame(Step[None]):
    """Return when that frame has begun. The program starts in frame 0.

    With no frame, it is the one in which the load's presses or its recording end.
    """

    name = "wait_for_frame"

    frame: int | None = Field(default=None, ge=0, le=MOST_FRAMES)

    def run(self, context: Context) -> Outcome[None]:
        context.bench.require_program()
        state, frames = context.state, context.bench.frames
        frame = self.frame_in(state)
        late = frames.current - frame
        context.sleep_until_frame(frame)
        said, missed = f"Waited for frame {frame}.", None
        if late >= _LATE_FRAMES:
            said = f"Frame {frame} had begun {count(late, 'frame')} earlier."
            if frame > state.frame_reached:
                missed = (
                    f"The steps before took until frame {frame + late}, so what frame {frame} "
                    "showed may have gone unseen. Put the checks further apart."
                )
        reached = max(frame, state.frame_reached)
        state = replace(state, counts_frames=True, frame_reached=reached)
        return Outcome(said=said, kind="wait", state=state, leaves_doubt=missed)

    def prepare(self, preflight: Preflight, state: State) -> State:
        self.frame_in(state)
        return state

    def needs(self) -> dict[Ability, str]:
        return {Ability.FRAMES: self.name}

    def frame_in(self, state: State) -> int:
        """The frame that it waits for. Raises UsageError."""
        program = _loaded(state)
        if self.frame is None and not program.end_frame:
            raise UsageError("Say which frame, since the load had no presses to wait for.")
        frame = program.end_frame if self.frame is None else self.frame
        if (parting := program.parting) and frame > parting.frame:
            raise UsageError(parting.said)
        return frame

    def __str__(self) -> str:
        return self.name if self.frame is None else f"{self.name} {self.frame}"


class WaitForTime(Step[None]):
    """Return when the program has run for so long, however long the steps before have taken."""

    name = "wait_for_time"

    seconds: Timeout

    def run(self, context: Context) -> Outcome[None]:
        _loaded(context.state)
        due_s = context.viewer.loaded_s + self.seconds
        late_s = context.bench.clock.now_s() - due_s
        context.sleep_until(due_s)
        if late_s < _LATE_S:
            return Outcome(said=f"Waited until {self.seconds:g} s after the load.", kind="wait")
        said = f"The steps before took until {self.seconds + late_s:.2f} s after the load"
        missed = f"{said}, so what showed at {self.seconds:g} s may have gone unseen."
        return Outcome(said=f"{said}.", kind="wait", leaves_doubt=missed)

    def prepare(self, preflight: Preflight, state: State) -> State:
        _loaded(state)
        return state


class RequireModel(Step[None]):
    """Give no verdict unless the Spectrum keeps the time of this model, `48k` or `128k`.

    The two run at different speeds, so the same presses may play a game differently on each.
    """

    name = "require_model"
    needs_program = False

    model: Literal["48k", "128k"]

    @classmethod
    def like(cls, model: Model) -> Self:
        return cls(model="128k" if model.has_paging else "48k")

    def run(self, context: Context) -> Outcome[None]:
        if (here := self.like(context.bench.model).model) == self.model:
            return Outcome()
        said = (
            f"This test is timed for a {self.model.upper()} Spectrum, and bench "
            f"{context.bench.name} has a {here.upper()}, on which the program goes differently. "
            f"Run it on a {self.model.upper()}, or make it again on a {here.upper()}."
        )
        return Outcome(Answer.CANNOT_TELL, said)


def _loaded(state: State) -> Program:
    if state.program is None:
        raise UsageError("Frames and times count from the start of a program. Load one first.")
    return state.program
