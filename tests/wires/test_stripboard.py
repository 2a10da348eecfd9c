"""The stripboard in the docs joins each pin that the firmware drives to its place, and no other."""

import re
from collections import Counter

from rig.sources import FIRMWARE
from tests.support.stripboard import PICTURE, Stripboard, table

BOARD = Stripboard()
NETS = {name: BOARD.net_at(hole) for name, hole in BOARD.pins + BOARD.leads}
PINS_H = (FIRMWARE / "pins.h").read_text()


def nano(port, bit):
    return "Nano " + {"B": f"D{8 + bit}", "C": f"A{bit}", "D": f"D{bit}"}[port]


FIRMWARE_PINS = {
    name: nano(port, int(bit)) for name, port, bit in re.findall(r"PIN_(\w+) _BV\(P(.)(\d)", PINS_H)
}
AY_SHIFT = int(re.search(r"AY_SHIFT (\d)", PINS_H)[1])
FIRMWARE_PINS["INT"] = nano("C", int(re.search(r"INT_CHANNEL (\d)", PINS_H)[1]))
FIRMWARE_PINS |= {f"AX{bit}": nano("B", bit) for bit in range(3)}
FIRMWARE_PINS |= {f"AY{bit}": nano("B", AY_SHIFT + bit) for bit in range(3)}

# The MT8808's pins, from 1 up.
_SIGNALS = (
    "AY2 STROBE VEE CHIP_DATA VSS X0 X2 X4 X6 CHIP_RESET Y7 Y6 Y5 Y4 "
    "Y3 Y2 Y1 Y0 VDD X7 X5 X3 X1 AX0 AX1 AX2 AY0 AY1"
)
CHIP = {signal: f"MT8808 {pin}" for pin, signal in enumerate(_SIGNALS.split(), start=1)}


def test_its_nets_are_the_firmwares_and_there_are_no_others():
    wanted = [{FIRMWARE_PINS[signal], CHIP[signal]} for signal in FIRMWARE_PINS.keys() & CHIP]
    wanted += [{f"KB2.{line + 1}", CHIP[f"X{line}"]} for line in range(8)]
    wanted += [{f"KB1.{line + 1}", CHIP[f"Y{line}"]} for line in range(5)]
    wanted += [
        {FIRMWARE_PINS["PS2_CLOCK"], "PS/2 clock"},
        {FIRMWARE_PINS["PS2_DATA"], "PS/2 data"},
        {FIRMWARE_PINS["RELAY"], "relay input"},
        {FIRMWARE_PINS["INT"], "/INT, by 10 k"},
        {"Nano 5V", CHIP["VDD"], "relay 5 V"},
        {"Nano GND", CHIP["VSS"], CHIP["VEE"], "ground"},
    ]
    assert len(wanted) == 9 + 13 + 6
    assert {net for net in NETS.values() if len(net) > 1} == set(map(frozenset, wanted))


def test_each_part_joins_the_nets_that_it_should():
    parts = [(name, *map(BOARD.net_at, holes)) for name, holes in BOARD.parts]
    [(_, collector, base, emitter)] = [part for part in parts if part[0] == "BC547"]
    [(_, plus, minus)] = [part for part in parts if part[0] == "2.2 µF"]
    ground, supply = NETS["Nano GND"], NETS["Nano 5V"]
    assert (emitter, minus) == (ground, NETS["EAR tip"])
    assert len({collector, base, plus} - set(NETS.values())) == 3
    assert Counter(part for part in parts if part[0] not in ("BC547", "2.2 µF")) == Counter(
        [
            ("10 k", NETS[CHIP["STROBE"]], ground),
            ("10 k", NETS[CHIP["CHIP_RESET"]], supply),
            ("10 k", NETS[FIRMWARE_PINS["RELAY"]], ground),
            ("10 k", base, ground),
            ("220 k", NETS[FIRMWARE_PINS["INT"]], ground),
            ("4.7 k", NETS[FIRMWARE_PINS["RESET"]], base),
            ("100 Ω", collector, NETS["/RESET"]),
            ("220 Ω", NETS[FIRMWARE_PINS["EAR"]], plus),
            ("100 nF", supply, ground),
        ]
    )


def test_the_wiring_table_agrees_with_it():
    wires = []
    for arduino, _, chip_pins, *_ in table("Arduino | Signal"):
        pins, names = re.findall(r"\d+", chip_pins), arduino.split(", ")
        wires += zip(names * len(pins), pins, strict=False)
    assert wires
    for name, pin in wires:
        assert f"MT8808 {pin}" in NETS[f"Nano {name}"]


def test_no_hole_is_used_twice():
    assert [hole for hole, uses in Counter(BOARD.used_holes).items() if uses > 1] == []


def test_its_picture_is_up_to_date():
    assert PICTURE.read_text() == BOARD.svg(), "Run python -m tests.support.stripboard"
