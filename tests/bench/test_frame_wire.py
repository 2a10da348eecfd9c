"""A wired bench with the frame wire, against the emulator and against its own past."""

import pytest

from rig.bench.bench import Ability
from rig.bench.emulator.bench import emulator_bench
from rig.bench.emulator.settings import EmulatorSettings
from rig.bench.settings import BUILT_IN
from rig.drivers.keyboard import KeyChange, Stroke
from rig.errors import BenchFault, MissingAbility
from rig.spectrum.keys import Key
from rig.spectrum.presses import FramePress, Presses
from tests.support.benches import virtual_bench, virtual_settings
from tests.support.builds import program
from tests.support.frames import LOGGED_FRAMES, LOGGED_KEYS, key_log, random_presses

PRESSES = Presses.of([*random_presses(3, 150, LOGGED_FRAMES, LOGGED_KEYS), FramePress(Key.M, 0, 1)])


def logged(bench, peek):
    bench.load(program("key-log.asm"), presses=PRESSES)
    bench.frames.wait_for(LOGGED_FRAMES + 1)
    bench.frames.check()
    return key_log(peek)


@pytest.mark.slow
@pytest.mark.parametrize("size", ["", "-48k"])
def test_a_program_reads_the_same_keys_and_r_as_on_the_emulator(size):
    settings = EmulatorSettings(emulator={"like": f"emulator{size}"})
    with emulator_bench("emulator", settings) as bench:
        expected = logged(bench, bench.memory.peek)
    with virtual_bench(f"virtual{size}", video="clean") as rigged:
        assert logged(rigged.bench, rigged.far.machine.peek) == expected
    down = [{key for key in LOGGED_KEYS if not keys >> key.bit & 1} for keys, _, _ in expected]
    assert down == [PRESSES.down_in(frame) for frame in range(LOGGED_FRAMES + 1)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["virtual", "virtual-uno"])
def test_what_follows_a_load_does_not_depend_on_what_went_before(name):
    results = set()
    with virtual_bench(name) as rigged:
        bench, clock = rigged.bench, rigged.bench.clock
        for turn in range(3):
            bench.load(program("frames.asm"))
            loaded_s = clock.now_s()
            bench.video.look()
            changes = [KeyChange(100, Key.SPACE, True), KeyChange(610, Key.SPACE, False)]
            seen = bench.video.look(bench.change_keys(changes) + 0.2)
            results.add((seen.screen.text[0], round(seen.shown_s - loaded_s, 7)))
            clock.sleep(0.137 * turn)
            bench.press([Stroke((Key.A,))] * turn)
    assert len(results) == 1


def test_the_machines_that_can_have_the_wire_do():
    wired = [name for name in BUILT_IN if Ability.FRAMES in virtual_settings(name).abilities]
    assert wired == ["virtual", "virtual-48k"]
    assert not virtual_settings(machine="uno").keyboard.frame_wire
    assert not virtual_settings(keyboard={"interface": "ps2-next"}).keyboard.frame_wire
    with pytest.raises(ValueError, match="needs a crosspoint switch"):
        virtual_settings("virtual-next", keyboard={"frame_wire": True})


def test_presses_without_the_wire_say_what_to_add():
    with (
        virtual_bench(keyboard={"frame_wire": False}) as rigged,
        pytest.raises(MissingAbility, match=r"frame wire.*keyboard\.frame_wire"),
    ):
        rigged.bench.load(program("frames.asm"), presses=PRESSES)


def test_the_released_firmware_serves_until_the_wire_is_fitted(monkeypatch):
    monkeypatch.setattr("rig.virtual.adapter.link.VERSION", 3)
    with virtual_bench(keyboard={"frame_wire": False}) as rigged:
        assert rigged.bench.keyboard.identity.protocol == 3
    with pytest.raises(BenchFault, match=r"protocol 3.*Run `rig flash`"), virtual_bench():
        pass
