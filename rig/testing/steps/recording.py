"""The step `record`, and the Recording that it gives."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field, InstanceOf, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from rig.bench.bench import Ability, Bench
from rig.bench.health import BenchUse
from rig.bench.recording import RecordedVideo, record_video
from rig.bench.update_rate import TOLERANCE
from rig.errors import BenchFault, MissingAbility, UsageError
from rig.evidence.folder import Rate
from rig.hearing.sound import Sound
from rig.screen.layers import in_fonts
from rig.spectrum.cells import COLUMNS, ROWS, Region, is_on_screen
from rig.testing.outcome import Answer, Given, Outcome, RateUse
from rig.testing.step import Context, Duration, Step
from rig.testing.steps.listening import heard
from rig.testing.strict_screens import RecordedScreens
from rig.vision.no_signal import could_be_no_signal
from rig.wording import count

_GLANCE_FRAMES = 5
"""One frame in so many is looked over for a reset, and for signs of live video."""
_UNSEEN = "The rate is that of what {:.0f} frames of video a second show."


class Recording:
    """The frames and the sound of a stretch of time."""

    def __init__(
        self, video: RecordedVideo, hear: Callable[[], Sound | None], rate_use: RateUse
    ) -> None:
        self.screens = video.screens
        """What was read from each frame of the video, new or not."""
        self.times_s = video.times_s
        """When each was drawn, from the start of the recording."""
        self._rate = video.rate
        self._hear = hear
        self._rate_use = rate_use

    @property
    def updates_per_s(self) -> float:
        """How often things on the screen moved. UsageError if the video is too slow to tell."""
        __tracebackhide__ = True
        per_s = self._rate.per_s()
        self._rate_use.is_used = True
        return per_s

    @cached_property
    def sound(self) -> Sound | None:
        """None on a bench that cannot hear."""
        return self._hear()

    def __repr__(self) -> str:
        return f"<Recording of {len(self.screens)} frames in {self.times_s[-1]:.2f} s>"


def _on_screen(region: object, as_numbers: ValidatorFunctionWrapHandler) -> object:
    # A script's numbers come as text.
    with suppress(ValidationError):
        region = as_numbers(region)
    if not is_on_screen(region):
        raise UsageError(
            f"Cannot measure the region {region!r:.60}. Give one (row, column, rows, columns), "
            f"within the {ROWS} rows and {COLUMNS} columns."
        )
    return region


class Record(Step[Recording]):
    """Keep every frame that is drawn from now on, and the sound.

    With `updates_per_s`, it fails unless things move that often: anywhere on the screen, or in the
    `region` of (row, column, rows, columns).
    """

    name = "record"

    seconds: Duration
    updates_per_s: float | None = Field(default=None, ge=0, le=50)
    region: Annotated[Region, WrapValidator(_on_screen)] | None = None

    def run(self, context: Context) -> Outcome[Recording]:
        bench, fonts = context.bench, context.state.fonts
        bench.require_program(to_look=True)
        began_s = bench.clock.now_s()
        video = record_video(
            bench, self.seconds, lambda screen: in_fonts(screen, fonts), self.region
        )
        sound = _sound_or_fault(bench, began_s, self.seconds)
        for number in range(0, len(video.screens), _GLANCE_FRAMES):
            screen, shown_s = video.screens[number], began_s + video.times_s[number]
            context.viewer.notice(screen, shown_s, could_be_no_signal(screen))
        context.log.sighted(last := replace(video.last, screen=video.screens[-1]))

        def hear() -> Sound | None:
            # Only a test that asks for the sound can be misled by it.
            if isinstance(sound, BenchFault):
                raise sound
            return sound and context.do(_Hear(sound=sound)).value

        rate_use = RateUse(is_used=self.updates_per_s is not None)
        outcome = Outcome(
            said=f"Recorded {count(len(video.screens), 'frame')} in {self.seconds:g} s.",
            value=Recording(
                replace(video, screens=RecordedScreens(video.screens, fonts)), hear, rate_use
            ),
            rate_use=rate_use,
            sighting=last,
            given=Given(last.screen, (video.rate.seen_per_s,), last.doubtful),
            use=BenchUse(looks=1, recorded=(video.rate,)),
        )
        return self._with_rate(outcome, video)

    def _with_rate(self, outcome: Outcome[Recording], video: RecordedVideo) -> Outcome[Recording]:
        measured = video.rate
        try:
            per_s = measured.per_s()
        except BenchFault as fault:
            return replace(outcome, answer=Answer.CANNOT_TELL, said=str(fault))
        except MissingAbility as too_slow:
            if self.updates_per_s is not None:
                raise
            return replace(outcome, note=f"No rate was measured. {too_slow}")
        where = "in the region" if self.region else "on the screen"
        changed = f"Things {where} moved {per_s:.1f} times a second"
        rate = Rate(
            updates_per_s=round(per_s, 2),
            changes_per_s=round(video.changes.seen_per_s, 2),
            seconds=self.seconds,
        )
        outcome = replace(outcome, rate=rate)
        if not measured.sees_every_frame:
            outcome = replace(outcome, note=_UNSEEN.format(measured.frames_per_s))
        wanted = self.updates_per_s
        if wanted is None or math.isclose(per_s, wanted, rel_tol=TOLERANCE):
            return replace(outcome, said=f"{outcome.said} {changed}.")
        measured.require_able_to_show(wanted)
        if measured.may_have_hidden(wanted):
            said = f"{changed}, but the video's noise may hide the rest of {wanted:g}."
            return replace(outcome, answer=Answer.CANNOT_TELL, said=f"{said} Use digital video.")
        if measured.is_too_short_to_rule_out(wanted):
            said = f"{changed}, which so few frames cannot tell from {wanted:g}. Record for longer."
            return replace(outcome, answer=Answer.CANNOT_TELL, said=said)
        return replace(outcome, answer=Answer.NOT_MET, said=f"{changed}, not {wanted:g}.")


class _Hear(Step[Sound]):
    """Give the test the sound of a recording that has been made."""

    needs_program = False

    sound: InstanceOf[Sound]

    def run(self, context: Context) -> Outcome[Sound]:
        return heard(self.sound)

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return then


def _sound_or_fault(bench: Bench, began_s: float, seconds: float) -> Sound | BenchFault | None:
    if Ability.SOUND not in bench.abilities:
        return None
    try:
        return bench.audio.made_after(began_s, seconds)
    except BenchFault as fault:
        return fault
