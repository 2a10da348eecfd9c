"""A machine's traits reach a test through the config, and snow is named on every bench."""

import warnings

import pytest

from rig import UsageError, open_bench

pytestmark = pytest.mark.usefixtures("calibrated")
SNOW = " org 32768\n ld a,0x41\n ld i,a\n jr $\n"
SHOWS_UNSET_BYTE = " org 32768\n ld a,(50000)\n out (254),a\n jr $\n"


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("emulator", "0x41 by LD I,A at 0x8002, .* snow"),
        pytest.param("virtual", "0x41, .* snow", marks=pytest.mark.slow),
    ],
)
def test_snow_is_warned_of_once(name, said, tmp_path):
    with open_bench(name, blame=False) as bench, pytest.warns(UserWarning, match=said) as caught:  # noqa: PT031
        bench.load(written(tmp_path, "snow.asm", SNOW))
        bench.look()
        bench.look()
    assert len(caught) == 1


def test_an_emulator_without_snow_gives_no_warning(tmp_path):
    config = written(tmp_path, "c.yaml", "benches: {plain: {emulator: {snow: false}}}")
    with open_bench("plain", config=config) as bench, warnings.catch_warnings(action="error"):
        bench.load(written(tmp_path, "snow.asm", SNOW))
        assert bench.look().border == 7


@pytest.mark.parametrize("kind", ["emulator", pytest.param("virtual", marks=pytest.mark.slow)])
def test_a_program_finds_the_configs_byte_in_unset_ram(kind, tmp_path):
    config = written(tmp_path, "c.yaml", f"benches: {{used: {{{kind}: {{power_on_ram: 0x02}}}}}}")
    with open_bench("used", config=config, blame=False) as bench:
        bench.load(written(tmp_path, "p.asm", SHOWS_UNSET_BYTE))
        assert bench.look().border == 2


@pytest.mark.parametrize("value", ["300", "dirty"])
def test_a_wrong_fill_is_refused_with_all_the_choices(value, tmp_path):
    config = written(tmp_path, "c.yaml", f"benches: {{b: {{emulator: {{power_on_ram: {value}}}}}}}")
    with pytest.raises(UsageError, match="`random`, or a byte"), open_bench("b", config=config):
        pass
