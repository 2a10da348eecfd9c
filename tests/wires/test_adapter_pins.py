import re
from pathlib import Path

from rig.spectrum.keys import Key
from rig.wires.adapter import KB2_PIN


def test_the_docs_wire_each_key_where_the_firmware_presses_it():
    page = (Path(__file__).parents[2] / "docs/reference/wiring.md").read_text()
    rows = re.findall(r"^\| (\d) \| A(\d+) \| X(\d) \|.*\| (.+) \|$", page, re.MULTILINE)
    assert sorted(rows) == sorted(
        (str(pin), str(8 + row), str(pin - 1), " ".join(str(k) for k in Key if k.half_row == row))
        for row, pin in enumerate(KB2_PIN)
    )
