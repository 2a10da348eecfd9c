"""The real loader and adapter driver on the virtual far end."""

from dataclasses import replace

import pytest

from rig.drivers.adapter.driver import Adapter
from rig.drivers.journal import Journal
from rig.drivers.settings import KeyboardSettings
from rig.loading.footprint import Placing
from rig.loading.loader import SnapshotLoader
from rig.loading.machine_kinds import machine_kind
from rig.loading.sd_card import card_files
from rig.loading.settings import LoaderSettings
from rig.spectrum.models import ZX48, ZX128
from rig.virtual.adapter.wiring import Miswiring, make_adapter
from rig.virtual.camera import VirtualCamera
from rig.virtual.machine.machine import Machine
from rig.virtual.machine.standin import NextStandIn
from rig.virtual.port import VirtualPort
from rig.virtual.world import World
from rig.wires.adapter import BAUD, Interface

BENCHES = {
    "virtual": (ZX128, "tape", "ay"),
    "virtual-48k": (ZX48, "tape", "keys"),
    "virtual-divmmc": (ZX48, "dot", "keys"),
    "virtual-next": (ZX128, "dot", "next"),
    "virtual-uno": (ZX128, "dot", "uno"),
}
_INTERFACES = {"next": Interface.PS2_NEXT, "uno": Interface.PS2_UNO}
_LATEST_S = (0.016, 0.016)


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


class LoadingBench:
    """Every reply is 16 ms late. `meddle` may put something between the host and its link."""

    def __init__(
        self,
        model,
        boot,
        link,
        *,
        seed=0,
        settings=None,
        machine=None,
        relay=False,
        miswiring=Miswiring(),  # noqa: B008
        key_faults=0.0,
        corruption=0.0,
        frame_faults=0.0,
        baud_error=0.0,
        meddle=lambda port, clock: port,
        video="clean",
        beforehand_s=(6.0,),
        stop_bits=None,
        rewire_camera=lambda camera: camera,
        frame_wire=False,
    ):
        loading = LoaderSettings(boot=boot, link=link)
        self.settings = loading = loading.model_copy(update=settings or {})
        self.model = model
        baud = loading.line_baud * (1 + baud_error)
        kind = replace(machine_kind("128k" if model.has_paging else "48k", loading), model=model)
        card = card_files(loading, kind) if boot == "dot" else None
        options = {"model": model, "link": link, "baud": baud, "card": card, "seed": seed}
        if kind.has_own_roms:
            options["firmware"] = NextStandIn()
        self.machine = Machine(**options | (machine or {}))
        if card is not None:
            self.machine.run_beforehand(*beforehand_s)
        keyboard = KeyboardSettings(
            interface=_INTERFACES.get(link, Interface.MT8808), relay=relay, frame_wire=frame_wire
        )
        twin = make_adapter(
            keyboard.interface,
            relay=relay,
            seed=seed,
            key_faults=key_faults,
            miswiring=miswiring,
            frame_s=self.machine.model.frame_s if frame_wire else None,
        )
        self.clock = world = World(twin, self.machine)
        line = {"corruption": corruption, "latency_s": _LATEST_S}
        self.adapter_port = VirtualPort(twin, world, baud=BAUD, seed=seed, **line)
        self.adapter = Adapter(self.adapter_port, world, keyboard)
        port = None
        if loading.is_serial:
            line |= {"baud": baud, "stop_bits": stop_bits or loading.line_stop_bits}
            line |= {"seed": seed + 1, "on_new_baud": self.machine.serial.set_host_baud}
            port = meddle(VirtualPort(self.machine.serial, world, **line), world)
        camera = VirtualCamera(self.machine, world, video, frame_faults=frame_faults, seed=seed)
        self.journal = Journal(world)
        self.loader = SnapshotLoader(
            loading,
            kind,
            adapter=self.adapter,
            port=port,
            clock=world,
            camera=rewire_camera(camera),
            journal=self.journal,
        )
        self.notes = []
        self.starts = []
        """The machine as it was at the program's first instruction, each time it came to it."""
        self.start_t = None

    def load(self, snapshot, placing=Placing.FIRST, presses=None):
        self.starts.clear()
        wanted, core = snapshot.registers, self.machine.core

        def visit():
            # The ROM or the receiver may pass the same address, but not with the program's stack.
            if (core.registers.sp, core.registers.hl) == (wanted.sp, wanted.hl):
                self.starts.append(self.machine.snapshot())
                self.start_t = core.now_t
                self.machine.watch(None)

        def note(time_s, _channel, text):
            self.notes.append((time_s, text))
            if text == "reset":
                self.machine.watch(wanted.pc, visit)

        with self.journal.listening(note):
            return self.loader.load(snapshot, placing=placing, presses=presses)

    def load_exactly(self, snapshot, **options):
        report = self.load(snapshot, **options)
        assert self.starts, "the program never started"
        for start in self.starts:
            assert_restored(start, snapshot, report.lost)
        return report

    @property
    def link_phase_s(self):
        """From the receiver's being heard to the program's start, in the latest load."""
        times_s = {text: time_s for time_s, text in self.notes}
        return times_s["started"] - times_s["the receiver is listening"]

    def count(self, words):
        return sum(words in text.partition(":")[0] for _, text in self.notes)


def assert_restored(seen, wanted, lost):
    assert seen.registers == wanted.registers
    assert seen.border == wanted.border
    if seen.paging is not None:
        assert seen.paging == (0x30 if wanted.paging is None else wanted.paging)
        if wanted.ay_registers is None:
            assert seen.ay_registers[8:11] == bytes(3), "the AY is not silent"
            assert seen.ay_registers == wanted.ay_at_start
        else:
            assert (seen.ay_registers, seen.ay_selected) == (
                wanted.ay_registers,
                wanted.ay_selected,
            )
    pairs = enumerate(zip(seen.ram, wanted.ram, strict=True), start=0x4000)
    assert {address for address, (a, b) in pairs if a != b} <= set(lost)
    for bank in wanted.banks.keys() - {5, 2, (wanted.paging or 0) & 7}:
        assert seen.banks[bank] == wanted.banks[bank], f"bank {bank}"
