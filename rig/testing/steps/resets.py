"""The step that ends each program's part in a test, by making sure that it has not reset."""

from typing import Any

from rig.testing.outcome import Answer, Given, Outcome
from rig.testing.step import Context, Step

_RESET_SHOWS_S = 1.0
"""For most of this time after a reset, the program's own picture is still on the screen."""
_START_UP_S = 3.0
_GLANCE_S = 0.2


class ExpectNoReset(Step[None]):
    """Watch until a reset by the last key or load would show, and fail if there has been one."""

    def run(self, context: Context) -> Outcome[None]:
        viewer, clock = context.viewer, context.bench.clock
        if viewer.is_stopped and not viewer.unexpected_resets:
            return Outcome(given=Given(), kind="wait")
        if end_frame := context.state.presses.end_frame:
            pressed_s = min(context.bench.frames.start_s(end_frame), clock.now_s())
            viewer.last_input_s = max(viewer.last_input_s, pressed_s)
        viewer.pass_time(viewer.last_input_s + _RESET_SHOWS_S)
        watched, deadline_s = viewer.look(), clock.now_s() + _START_UP_S
        while viewer.counter.may_be_resetting and clock.now_s() < deadline_s:
            clock.sleep(_GLANCE_S)
            watched = viewer.look()
        if not viewer.unexpected_resets:
            return Outcome(given=Given(), kind="wait")
        said = (
            f"{viewer.reset_in_words} A test that expects this must wait for it, as with "
            '`wait_for("1982")`.'
        )
        given = Given(measures=(viewer.counter.resets,))
        return Outcome(Answer.NOT_MET, said, sighting=watched.sighting, given=given)

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return then if then.met else self.run(context)
