"""The steps that tell, from the picture, whether a program has hung or stopped with an error."""

from dataclasses import replace

from rig.bench.bench import Ability, Bench, Sighting
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.exploring.basic import NO_ERRORS
from rig.exploring.routes import Setup
from rig.screen.rom_screens import basic_report
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.spectrum.hardware import Hardware
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.presses import NO_KEYS
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import TIMEOUT_S, Context, Step, Timeout

_RESTING_S = 1.0
"""Long enough for FLASH to come round again."""
_HOLD_MS, _GAP_MS = 120, 80


class ExpectResponse(Step[None]):
    """Fail if the program has hung: its picture changes neither by itself, nor for any key.

    It presses each key in turn until the picture changes, and then waits for `timeout_s`. On a
    bench with memory, a program that is seen to wait for a key, or to be at work, passes too.
    """

    name = "expect_response"

    timeout_s: Timeout = TIMEOUT_S

    def run(self, context: Context) -> Outcome[None]:
        bench, viewer = context.bench, context.viewer
        frames = viewer.legible_frames(_RESTING_S)
        resting = _in_turn([each.screen for each in frames])
        if not _only_flashes(resting):
            return Outcome(said="The picture changes by itself.", sighting=frames[-1])

        def has_changed(seen: Sighting) -> bool:
            return not any(alike(seen.screen, each) for each in resting[:2])

        keys = [
            key for key in CONTROLS if isinstance(key, Key) or Ability.JOYSTICK in bench.abilities
        ]
        for number, key in enumerate(keys, 1):
            up_s = context.press([Stroke((key,), _HOLD_MS, _GAP_MS)])
            patience_s = self.timeout_s if number == len(keys) else _GAP_MS / 1000
            watched = viewer.watch(has_changed, up_s - bench.clock.now_s() + patience_s)
            if watched.met:
                break
        use = BenchUse(presses_in((each,) for each in keys[:number]))
        outcome = Outcome[None](sighting=watched.sighting, use=use)
        if watched.met:
            return replace(outcome, said=f"The picture changed after {key}.")
        if Ability.MEMORY in bench.abilities and not _has_stalled(bench):
            return replace(outcome, said="The picture is still, but the program has not hung.")
        said = f"It has hung: no key changed its picture, nor did a wait of {self.timeout_s:g} s."
        return replace(outcome, answer=Answer.NOT_MET, said=said, given=watched.given)

    def __str__(self) -> str:
        return self.name


def _in_turn(screens: list[Screen]) -> list[Screen]:
    """Each screen that is unlike the one before it."""
    changes = screens[:1]
    for screen in screens:
        if not alike(screen, changes[-1]):
            changes.append(screen)
    return changes


def _only_flashes(changes: list[Screen]) -> bool:
    return len(changes) != 2 and all(map(alike, changes, changes[2:]))


def _has_stalled(bench: Bench) -> bool:
    """Run a copy of the machine on, with nothing on its ports that could end a wait."""
    # Every script imports this file, and few of them need the simulation.
    from rig.exploring.stalls import stall_at
    from rig.exploring.tracer import Tracer

    if bench.memory.crash:
        return True
    bare = Setup(bench.memory.snapshot(), bench.model, Hardware(floating_bus=False), kempston=False)
    tracer = Tracer(bare)
    tracer.play(NO_KEYS, 2)  # It may have been in the middle of an interrupt.
    return stall_at(tracer) is not None


class ExpectNoError(Step[None]):
    """Fail if BASIC shows an error's report within so many seconds. STOP and BREAK are none."""

    name = "expect_no_error"

    seconds: Timeout = 1

    def run(self, context: Context) -> Outcome[None]:
        def error_on(seen: Sighting) -> str | None:
            report = basic_report(seen.screen)
            return report if report and report[0] not in NO_ERRORS else None

        watched = context.viewer.watch(error_on, self.seconds)
        seen = Outcome[None](sighting=watched.sighting, given=watched.given)
        if watched.met:
            said = f"BASIC has stopped with the error {error_on(watched.sighting)!r}."
            return replace(seen, answer=Answer.NOT_MET, said=said)
        if "\ufffd" in watched.sighting.screen.text[-1] and context.bench.video.noisy:
            said = "The bottom line cannot be read, so it may hold an error."
            return replace(seen, answer=Answer.CANNOT_TELL, said=said)
        return replace(seen, said="BASIC shows no error.")
