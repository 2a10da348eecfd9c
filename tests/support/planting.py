"""Plants a fault in any program, by a seed: an instruction that random keys reach jumps to a stub.

The stub may first wait for a count of visits or for a sequence of keys. It then does its harm, runs
the instruction that it replaced, and jumps back.
"""

import random
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from rig.bench.choice import BenchChoice
from rig.exploring.exploration import Target
from rig.exploring.faults import Symptom
from rig.exploring.routes import FRAMES_PER_S
from rig.exploring.run import ExploreRequest, open_target
from rig.exploring.tracer import Tracer
from rig.programs.assemble import assemble
from rig.programs.build import Build
from rig.programs.code import Instruction
from rig.spectrum.keys import Key
from rig.spectrum.models import ZX48
from rig.spectrum.presses import NO_KEYS

MARK = "ld a,0x56 | ld (0x5AFE),a | ld (0x5AFF),a | ld (0x59F0),a"
HARMS = {
    "jump to 0": ("jp 0", Symptom.RESET),
    "lost return address": ("ld hl,0 | push hl | ret", Symptom.RESET),
    "halt with interrupts off": ("di | nop | halt", Symptom.HANG),
    "wait for a flag": ("wait: ld a,(flag) | or a | jr z,wait", Symptom.HANG),
    "count that misses its end": ("ld a,1 | more: add a,2 | jr nz,more", Symptom.HANG),
    "error": ("ld iy,0x5C3A | im 1 | ei | rst 8 | defb 10", Symptom.ERROR),
    "issue 2": (
        f"ld a,8 | out (254),a | ld a,0xFE | in a,(254) | cp 0xBF | jr z,done | {MARK}",
        "issue-2",
    ),
    "Kempston": (f"in a,(31) | and 16 | jr z,done | {MARK}", "no-kempston"),
    "floating bus": ("beam: ld a,0xFF | in a,(0xFF) | inc a | jr z,beam", "no-floating-bus"),
    "short vector": ("ld a,page/256 | ld i,a | im 2", "interrupt-byte"),
    "unset variable": ("ld a,(unset) | or a | jp nz,0", "uncleared-ram"),
    "snow": ("ld a,0x60 | ld i,a", "snow"),
    "stray paging": ("ld a,0x5F | out (0xFD),a", "128"),
}
"""What each stub does, and the symptom or the trap by which it should be found."""
_POLLED = ("issue 2", "Kempston")
_NEED_THE_ROM = ("error", "short vector", "snow")
_SEQUENCE_KEYS = (Key.W, Key.E, Key.D, Key.F, Key.G, Key.H, Key.J, Key.K, Key.U, Key.X, Key.V)
_ROOM = 0x1C0
_START_FRAMES, _SEGMENT_FRAMES = 100, 10


def random_play(tracer, seconds, seed):
    """Plain random keys, a few frames each, and a new start after a stop. Gives each activity."""
    rng, start = random.Random(seed), tracer.save()
    for _ in range(round(seconds * FRAMES_PER_S) // _SEGMENT_FRAMES):
        tracer.play(frozenset({rng.choice(list(Key))}), held := rng.randint(3, _SEGMENT_FRAMES - 2))
        tracer.play(NO_KEYS, _SEGMENT_FRAMES - held)
        yield tracer.take_activity()
        if tracer.stop:
            tracer.go_to(start)


@dataclass(frozen=True)
class Planted:
    said: str
    target: Target
    expected: object
    stub: range

    def is_found_by(self, fault):
        found_as = fault.cause.name if fault.cause else fault.symptom
        return found_as == self.expected and fault.culprit and fault.culprit.address in self.stub


class Ground:
    """A program that has started, with the places in it where a fault could go."""

    def __init__(self, file, seconds=60):
        self.name = Path(file).parent.name if Path(file).stem == "main" else Path(file).name
        target = open_target(ExploreRequest(Path(file), 1), BenchChoice())[1]
        tracer = Tracer(target.on_48k)
        tracer.play(NO_KEYS, _START_FRAMES)  # By now it has unpacked itself.
        snapshot = tracer.machine.snapshot()
        self._setup = replace(target.setup, snapshot=snapshot)
        tracer = Tracer(replace(self._setup, model=ZX48), notes_code=True)
        tracer.play(NO_KEYS, _START_FRAMES)
        self._at_start = tracer.take_activity().code
        self._segments, changed = Counter(), set()
        with_rom_interrupt = []
        for number, done in enumerate(random_play(tracer, seconds, 0)):
            self._segments.update(done.own_code)
            z80 = tracer.machine.core.registers
            with_rom_interrupt.append(z80.interrupt_mode == 1 and z80.interrupts_on)
            if number % 10 == 0:
                pairs = zip(snapshot.ram, tracer.machine.snapshot().ram, strict=True)
                changed |= {at for at, (was, now) in enumerate(pairs, 0x4000) if was != now}
        self._changed = changed
        self.uses_rom_interrupt = sum(with_rom_interrupt) > len(with_rom_interrupt) / 2
        free = (at for at in (*range(0xBD80, 0x8000, -0x100), *range(0xFC80, 0xC000, -0x100)))
        self._room = next(at for at in free if self._is_free(at))

    def plant(self, harm, seed):
        rng = random.Random(seed)
        code, expected = HARMS[harm]
        guard = "none" if harm in _POLLED else rng.choice(("none", "count", "keys"))
        site = rng.choice(self._sites(is_busy=guard != "none" or harm in _POLLED))
        behind = "" if site.place in self._at_start else ", behind a menu or a wait"
        if guard == "count":
            visits = rng.randint(20, 250)
            behind += f", on visit {visits}"
            code = f"ld hl,count | inc (hl) | ld a,(hl) | cp {visits} | jr nz,done | {code}"
        keys = rng.sample(_SEQUENCE_KEYS, rng.randint(2, 4))
        if guard == "keys":
            behind += f", after {' '.join(map(str, keys))}"
            code = f"{_AWAIT_SEQUENCE} | {code}"
        table = ",".join(f"{0xFF ^ 1 << key.half_row},{1 << key.bit}" for key in keys)
        page = self._room + 0x80
        snapshot = self._setup.snapshot
        moved = ",".join(map(str, snapshot.ram[site.address - 0x4000 :][: site.size]))
        stub = _assembled(
            f"page: equ {page} | unset: equ {page + 0x110} | org {self._room} | push af | push hl"
            f" | {code} | done: pop hl | pop af | defb {moved} | jp {site.address + site.size}"
            f" | flag: defb 0 | count: defb 0 | keys: defb {table},0"
        )
        build = Build(snapshot, {}).written(self._room, stub).written(page + 0xFF, b"\x38\0")
        build = build.written(site.address, b"\xc3" + self._room.to_bytes(2, "little"))
        planted = replace(build.snapshot, unset=(range(page + 0x108, page + 0x120),))
        setup = replace(self._setup, snapshot=planted)
        target = Target(setup, replace(setup, model=ZX48))
        said = f"{self.name}: {harm} at {site.address:04X}{behind}"
        return Planted(said, target, expected, range(self._room, self._room + len(stub)))

    def suits(self, harm):
        return self.uses_rom_interrupt or harm not in _NEED_THE_ROM

    def _is_free(self, start):
        room = range(start, start + _ROOM)
        is_blank = not any(self._setup.snapshot.ram[start - 0x4000 :][:_ROOM])
        return (
            is_blank and self._changed.isdisjoint(room) and self._segments.keys().isdisjoint(room)
        )

    def _sites(self, is_busy):
        """Instructions of three bytes or more that never change; for `is_busy`, those in a loop."""
        least = max(self._segments.values()) // 3 if is_busy else 1
        places = sorted(place for place, segments in self._segments.items() if segments >= least)
        instructions = (Instruction.at(place, self._setup.snapshot.banks) for place in places)
        return [
            each
            for each in instructions
            if each.size >= 3
            and "SP" not in each.text
            and self._changed.isdisjoint(range(each.address, each.address + each.size))
        ]


_AWAIT_SEQUENCE = (
    "ld a,(count) | add a,keys & 255 | ld l,a | ld h,keys/256 | ld a,(hl) | or a | jr z,harm"
    " | in a,(254) | inc hl | and (hl) | ld hl,count | jr nz,other | inc (hl) | inc (hl) | ld a,1"
    " | ld (held),a | jr done | held: defb 0"
    # Any other key, once the last has come up, starts the sequence again.
    " | other: xor a | in a,(254) | cpl | and 31 | jr nz,down | ld (held),a | jr done"
    " | down: ld a,(held) | or a | jr nz,done | ld (hl),a | jr done | harm: nop"
)


def _assembled(statements):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "stub.asm")
        path.write_text("".join(f" {each.strip()}\n" for each in statements.split("|")))
        return assemble(path).code
