"""The steps that tell, from the picture, whether a program has hung or stopped with an error."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rig.bench.bench import Ability, Sighting
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.exploring.basic import NO_ERRORS
from rig.screen.rom_screens import basic_report
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.screen.stillness import alike, cells_unlike
from rig.spectrum.cells import ROWS, Flags
from rig.spectrum.keys import CONTROLS, Chord, Key, chord_name, chord_of
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import TIMEOUT_S, Context, Step, Timeout

if TYPE_CHECKING:
    from rig.exploring.tracer import Tracer

_RESTING_S = 1.0
"""Long enough for FLASH to come round again."""
_HOLD_MS, _GAP_MS = 120, 80
_HUNG = "It has hung: it stays in a loop that no key ends."
_CURE = "Use `press` with `until`, and name what a key should bring about."


class ExpectResponse(Step[None]):
    """Fail if the program has hung, even if an interrupt still animates it.

    It tries keys on a copy of the machine, made from its memory or else from the load and the keys
    since. Unless that settles it, it presses each key in turn until the picture changes in a way
    that it does not by itself, and then waits for `timeout_s`.
    """

    name = "expect_response"

    timeout_s: Timeout = TIMEOUT_S

    def run(self, context: Context) -> Outcome[None]:
        # Every script imports this file, and few of them need the simulation.
        from rig.exploring.responses import Copier, Prospect, prospect_of

        context.bench.require_program(to_look=True)
        sees_inside = Ability.MEMORY in context.bench.abilities
        copier, rest = Copier(context), _PictureAtRest()
        watched = context.viewer.watch(rest.add, _RESTING_S)
        copies = copier.copies_showing(watched.sighting)
        prospects = set(map(prospect_of, copies))
        answers, hangs = prospects == {Prospect.ANSWERS}, prospects == {Prospect.HANGS}
        if answers and rest.moves:
            return Outcome(said="It is running, and reads the keys.", sighting=watched.sighting)
        if hangs and sees_inside:
            return Outcome(Answer.NOT_MET, _HUNG, sighting=watched.sighting, given=watched.given)
        if not answers:
            watched = context.viewer.watch(rest.add, self.timeout_s)
        outcome = Outcome[None](Answer.NOT_MET, sighting=watched.sighting, given=watched.given)
        if rest.is_known:
            outcome = self._press_in_turn(context, rest, _single_keys(context))
        if outcome.met:
            said = f"{outcome.said} Yet on the reference machine the program has hung. {_CURE}"
            return replace(outcome, answer=Answer.CANNOT_TELL, said=said) if hangs else outcome
        if answers and sees_inside:
            said = "The picture is still, but the program has not hung."
            return replace(outcome, answer=Answer.MET, said=said, given=None)
        if hangs or (Prospect.HANGS in prospects and not rest.moves):
            return replace(outcome, said=_HUNG)
        if answers:
            return self._press_what_copy_answers(context, rest, copies[0], outcome)
        why = (
            "it may only be busy"
            if copies
            else "the reference machine shows another picture, and so cannot say why"
        )
        said = f"It cannot be told whether it has hung. No key was seen to work, but {why}. {_CURE}"
        return replace(outcome, answer=Answer.CANNOT_TELL, said=said)

    def _press_in_turn(
        self, context: Context, rest: "_PictureAtRest", chords: list[Chord]
    ) -> Outcome[None]:
        """Press until the picture changes. The outcome is not met if it never does."""
        for number, chord in enumerate(chords, 1):
            up_s = context.press([Stroke(chord, _HOLD_MS, _GAP_MS)])
            patience_s = self.timeout_s if number == len(chords) else _GAP_MS / 1000
            left_s = up_s - context.bench.clock.now_s() + patience_s
            if (watched := context.viewer.watch(rest.is_changed_in, left_s)).met:
                break
        seen = Outcome[None](sighting=watched.sighting, use=BenchUse(presses_in(chords[:number])))
        if watched.met:
            return replace(seen, said=f"The picture changed after {chord_name(chord)}.")
        return replace(seen, answer=Answer.NOT_MET, given=watched.given)

    def _press_what_copy_answers(
        self, context: Context, rest: "_PictureAtRest", copy: "Tracer", so_far: Outcome[None]
    ) -> Outcome[None]:
        from rig.exploring.responses import keys_that_draw

        if (keys := keys_that_draw(copy)) is None:
            said = (
                "It cannot be told whether it has hung. No key changed its picture, but on the "
                f"reference machine it is at work, or waits for keys that do not show. {_CURE}"
            )
            return replace(so_far, answer=Answer.CANNOT_TELL, said=said)
        chord = chord_of(key for key in CONTROLS if key in keys)
        outcome = self._press_in_turn(context, rest, [chord])
        said = (
            f"It has hung: no key changed its picture, although {chord_name(chord)} does on the "
            "reference machine."
        )
        return replace(outcome, said=outcome.said or said, use=so_far.use + outcome.use)

    def __str__(self) -> str:
        return self.name


def _single_keys(context: Context) -> list[Chord]:
    has_joystick = Ability.JOYSTICK in context.bench.abilities
    return [(key,) for key in CONTROLS if isinstance(key, Key) or has_joystick]


class _PictureAtRest:
    """Learns what a picture does while no key is pressed."""

    def __init__(self) -> None:
        self._changes: list[Screen] = []
        """Each screen that is unlike the one before it, until the picture is known to move."""
        self._moving = np.zeros(ROWS + 1, bool)
        """For each row, and then for the border, whether it has changed."""
        self._began_s = self._spread_s = self._latest_s = 0.0

    @property
    def moves(self) -> bool:
        """Whether it does more than stand still, or take turns between two screens."""
        return len(self._changes) == 2 or not self._takes_turns

    @property
    def is_known(self) -> bool:
        """Whether it has kept to the same rows for so long that any other change is a key's."""
        has_stayed = self._latest_s - self._spread_s >= self._spread_s - self._began_s
        return has_stayed or not self.moves

    def add(self, seen: Sighting) -> None:
        self._latest_s = seen.shown_s
        if not self._changes:
            self._changes, self._began_s = [seen.screen], seen.shown_s
            self._spread_s = seen.shown_s
        if self._takes_turns and not alike(seen.screen, self._changes[-1]):
            self._changes.append(seen.screen)
        if (spread := self._rows_changed_in(seen.screen) & ~self._moving).any():
            self._moving, self._spread_s = self._moving | spread, seen.shown_s

    def is_changed_in(self, seen: Sighting) -> bool:
        if self.moves:
            return bool((self._rows_changed_in(seen.screen) & ~self._moving).any())
        return not any(alike(seen.screen, each) for each in self._changes[:2])

    @property
    def _takes_turns(self) -> bool:
        return len(self._changes) < 3 or alike(self._changes[-1], self._changes[-3])

    def _rows_changed_in(self, screen: Screen) -> Flags:
        first = self._changes[0]
        in_border = None not in (first.border, screen.border) and first.border != screen.border
        return np.append(cells_unlike(first, screen).any(axis=1), in_border)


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
            said = "The program ended with an error."  # The session adds BASIC's report.
            return replace(seen, answer=Answer.NOT_MET, said=said)
        if UNKNOWN_SHAPE in watched.sighting.screen.text[-1] and context.bench.video.noisy:
            said = "The bottom line cannot be read, so it may hold an error."
            return replace(seen, answer=Answer.CANNOT_TELL, said=said)
        return replace(seen, said="BASIC shows no error.")
