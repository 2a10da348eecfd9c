"""The step `wait_for_frame`."""

from dataclasses import replace

from pydantic import Field

from rig.bench.bench import Ability
from rig.errors import UsageError
from rig.programs.presses_file import MOST_FRAMES
from rig.testing.outcome import Outcome, State
from rig.testing.step import Context, Preflight, Step
from rig.wording import count

_LATE_FRAMES = 2
"""A test that comes to a frame so much after it began may have missed what it was to show."""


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
        if state.program is None:
            raise UsageError("Frames count from the start of a program. Load one first.")
        if self.frame is None and not state.program.end_frame:
            raise UsageError("Say which frame, since the load had no presses to wait for.")
        frame = state.program.end_frame if self.frame is None else self.frame
        if (parting := state.program.parting) and frame > parting.frame:
            raise UsageError(parting.said)
        return frame

    def __str__(self) -> str:
        return self.name if self.frame is None else f"{self.name} {self.frame}"
