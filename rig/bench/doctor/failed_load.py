"""Finds out why the test card would not load, with only the Spectrum's ROM to ask.

A boot is typed blind, so a wrong key wire and a missing EAR wire look alike to the loader.
"""

from rig.bench.doctor.miswiring import explain_keys, no_key_works, pins_of
from rig.bench.doctor.probes import KeyProbe, StartScreen
from rig.bench.settings import WiredSettings
from rig.loading.boot import boot_steps, usual_start_s
from rig.loading.link import LoadFault, Refused
from rig.spectrum.keys import chord_name, keys_among, parse_chords, parse_key

_PRINTING_KEYS = "Z C S G Q R 1 3 9 6 P U L H M B"
"""Two on each half-row, and at least three on each data line."""
_IGNORED_BY_THE_TAPE_LOADER = "Z R 3"
_BREAK = "CAPS+SPACE"
_WELCOME = (
    "The machine starts in NextZXOS's welcome screen, and not its menu. Press D on that screen, "
    "or delete nextzxos/autoexec.1st from the card."
)


class FailedLoad:
    """Finds the cause of a load that has just failed. The machine must be as the load left it."""

    def __init__(self, probe: KeyProbe, settings: WiredSettings) -> None:
        self._probe = probe
        self._machine = settings.machine_kind
        self._startup = settings.startup
        self._loader = settings.loader
        self._interface = settings.keyboard.interface
        self._start_s = usual_start_s(settings.loader, settings.startup, cold=False)

    def explain(self, fault: LoadFault) -> str:
        if fault.stage == "link" and self._loader.is_serial:
            return f"{fault} TX and RX may be swapped: {self._loader.link_kind.wiring}."
        if fault.stage == "link":
            return self._dead_wires() or str(fault)
        if fault.stage == "memory" and self._machine.paging_cause:
            return f"A 128K snapshot reads back wrong. {self._machine.paging_cause}"
        if fault.stage == "memory" or isinstance(fault, Refused):
            return str(fault)
        if not self._loader.boot_kind.from_card and self._is_waiting_for_tape():
            return (
                "The Spectrum waits for a tape, but loads nothing. Check the EAR wire from "
                "Nano A2, and its ground. If the border shows stripes, try `loader.tape: standard`."
            )
        return self._wrong_start_screen() or self._dead_wires() or self._boot_went_astray()

    def _wrong_start_screen(self) -> str | None:
        """Name the setting of the machine's own that keeps its firmware from the dot command."""
        if not self._loader.boot_kind.from_card:
            return None
        screen, machine = self._probe.start_screen(self._start_s), self._machine
        wants_editor = not self._startup.starts_in_menu and self._loader.steps is None
        if screen is StartScreen.MENU and wants_editor:
            return f"The machine starts in a menu, not in 48 BASIC. {machine.menu_cause}".strip()
        if screen is StartScreen.WELCOME and self._startup.starts_in_menu:
            return _WELCOME
        if screen is StartScreen.SHIFTLESS_EDITOR and machine.shifts_cause:
            return f"Letters type, but the shifts do not. {machine.shifts_cause}"
        if screen is StartScreen.DEAF and self._interface.is_ps2:
            return f"{no_key_works(self._interface)} {machine.deaf_cause}".strip()
        return None

    def _is_waiting_for_tape(self) -> bool:
        """Whether the tape loader is running: only it ignores letters and yet answers BREAK."""
        return not self._probe.shows(_IGNORED_BY_THE_TAPE_LOADER) and self._probe.shows(_BREAK)

    def _dead_wires(self) -> str | None:
        """Name the wires of the keys that print nothing in 48 BASIC's editor, if there are any."""
        if self._interface.is_ps2 or self._startup.starts_in_menu or self._loader.steps is not None:
            return None
        self._probe.reset(self._start_s)
        answers = {
            key: frozenset([key] if self._probe.ever_shows(str(key)) else [])
            for key in map(parse_key, _PRINTING_KEYS.split())
        }
        cause = explain_keys(answers, self._interface)
        return cause and f"The test card did not load, and some keys type nothing in BASIC. {cause}"

    def _boot_went_astray(self) -> str:
        loader = self._loader
        steps = boot_steps(loader, self._startup)
        chords = [chord for step in steps for chord in parse_chords(step.keys or "")]
        keys = keys_among(key for chord in chords for key in chord)
        suspects = ["that `rig card` has written the card"] if loader.boot_kind.from_card else []
        if self._interface.is_ps2:
            suspects.append("keyboard.interface")
        elif keys:
            suspects.append(f"for loose or swapped wires at {pins_of(keys)}")
        suspects.append("that `machine`, loader.startup_s and loader.steps suit this Spectrum")
        typed = " ".join(map(chord_name, chords)) or "nothing"
        goal = loader.boot_kind.goal
        return f"Typing {typed} did not start {goal}. Check {'; and '.join(suspects)}."
