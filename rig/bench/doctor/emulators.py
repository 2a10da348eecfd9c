"""`rig doctor` for a bench with no wires: whether its emulator starts, draws and takes keys."""

from rig.bench.emulator.bench import emulator_bench
from rig.bench.emulator.settings import DriverSettings, EmulatorSettings
from rig.bench.video.testcard import card_snapshot
from rig.errors import BenchFault
from rig.spectrum.keys import CONTROLS, Key
from rig.spectrum.presses import FramePress, Presses
from rig.vision.card import is_card, keys_down
from rig.wording import count

_DRAWN_BY_FRAME = 50
_FRAMES_EACH = 4


def try_emulator(name: str, settings: EmulatorSettings | DriverSettings) -> str:
    """Run the test card, press every key in turn, and say what was seen. Raises BenchFault."""
    controls = CONTROLS if settings.kempston else tuple(Key)
    frames = {key: _DRAWN_BY_FRAME + _FRAMES_EACH * n for n, key in enumerate(controls)}
    presses = Presses.of(FramePress(key, at, at + _FRAMES_EACH) for key, at in frames.items())
    with emulator_bench(name, settings) as bench:
        bench.load(card_snapshot(settings.kempston), presses=presses)
        for key, frame in frames.items():
            screen = bench.video.look(bench.frames.start_s(frame + _FRAMES_EACH - 1)).screen
            if not is_card(screen):
                raise BenchFault("The emulator was given the test card, but does not show it.")
            if (down := keys_down(screen)) != frozenset([key]):
                seen = ", ".join(sorted(map(str, down or ()))) or "none"
                raise BenchFault(f"{key} was pressed, and the test card saw {seen}.")
    return f"It shows the test card, and takes all {count(len(controls), 'key')}."
