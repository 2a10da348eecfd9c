"""The program under test, ready to load, with the file that stands for it in the evidence."""

import hashlib
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from rig.errors import UsageError
from rig.programs.basic import load_basic
from rig.programs.build import Build, Pokes, assemble_source, is_own, is_source, poked
from rig.programs.formats import sna_bytes
from rig.programs.formats.reading import naming, parse_file, read_file, snapshot_in
from rig.programs.formats.rzx import Rzx
from rig.programs.paging import NEEDS_A_128, for_model, free_to_page
from rig.programs.symbols import Symbols
from rig.programs.tape_loading import load_by_ear, load_by_host
from rig.spectrum.models import ZX48, ZX128, Model
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block


@dataclass(frozen=True)
class Parting:
    """The last frame that a recording's keys repeat, and the sentences that say so."""

    frame: int
    said: str


@dataclass(frozen=True)
class Program:
    """The program under test: what to send, what to play afterwards, and where it came from."""

    name: str
    snapshot: Snapshot
    file: bytes
    """The user's snapshot or tape as it was, or the .sna that a source or a listing became."""
    suffix: str = ".sna"
    to_play: tuple[Block, ...] = ()
    """The tape that the snapshot is waiting for, if the machine itself is to load it."""
    rest: tuple[Block, ...] = ()
    """What is left on the tape once the program has started."""
    notes: tuple[str, ...] = ()
    symbols: Symbols = field(default_factory=dict, compare=False)
    """The symbols of its source, and of any label file."""
    commit: str | None = field(default=None, compare=False)
    """The commit of the git work tree that it came from."""
    presses: Presses = NO_PRESSES
    """The keys that it is played with, from its start."""
    recorded_frames: int = 0
    """How long it lasts, if it is a recording. Its presses are learned for each kind of bench."""
    parting: Parting | None = None

    @classmethod
    def of(cls, name: str, snapshot: Snapshot) -> Self:
        return cls(name, snapshot, sna_bytes(snapshot))

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.file).hexdigest()

    @property
    def end_frame(self) -> int:
        """The frame in which its recording or its presses end, or 0 if it has neither."""
        return self.recorded_frames or self.presses.end_frame


def open_program(
    path: Path,
    defines: Mapping[str, int] | None = None,
    assembler: Sequence[str] | None = None,
    patches: Mapping[str, bytes] | None = None,
    *,
    model: Model | None = None,
    pokes: Pokes | None = None,
    real_tape: bool = False,
    usr0: bool = False,
) -> Program:
    """Open a snapshot, a tape, a listing or a source. Only a source takes defines and patches.

    A tape is loaded as `model` would load it. With none, it is the least machine that can.
    """
    if real_tape and pokes:
        raise UsageError("A real tape goes straight into the machine, so it cannot take pokes.")
    if is_source(path):
        program = open_source(path, defines, assembler, patches, model, real_tape, usr0)
    elif path.suffix.lower() == ".bas":
        loading = load_basic(path, _model_for(path, model, usr0), real_tape, usr0)
        program = replace(Program.of(path.name, loading.snapshot), to_play=loading.to_play)
    else:
        program = program_of(path, read_file(path), model, real_tape, usr0)
    if (defines or patches) and not is_source(path):
        raise UsageError(
            f"{path} is already built, but build options (-D) and a preset position need a source."
        )
    if real_tape and not program.to_play:
        raise UsageError(f"{path} is not a tape or a listing, so it cannot be played as a tape.")
    snapshot = poked(Build(program.snapshot, program.symbols), pokes or {}).snapshot
    return replace(program, snapshot=snapshot, commit=commit_of(path))


def open_source(
    path: Path,
    defines: Mapping[str, int] | None = None,
    assembler: Sequence[str] | None = None,
    patches: Mapping[str, bytes] | None = None,
    model: Model | None = None,
    real_tape: bool = False,
    usr0: bool = False,
) -> Program:
    """Build a source, whatever it is called, and load the tape if that is what it becomes."""
    content, symbols = assemble_source(path, defines, assembler)
    if isinstance(content, bytes):
        program = program_of(path.with_suffix(".tap"), content, model, real_tape, usr0)
        if not patches:
            return replace(program, name=path.name, symbols=symbols)
        content = program.snapshot
    program = Program.of(path.name, Build(content, symbols).patched(patches or {}).snapshot)
    if usr0 or not is_own(path):
        program = paged_if_need_be(path, program, model, usr0)
    return replace(program, symbols=symbols)


def paged_if_need_be(source: Path, program: Program, model: Model | None, usr0: bool) -> Program:
    """What a source was built to, as a 128K program if it pages memory and `model` can."""
    _model_for(source, model, usr0)
    with naming(source):
        snapshot = free_to_page(program.snapshot) if usr0 else for_model(program.snapshot, model)
    return program if snapshot is program.snapshot else Program.of(program.name, snapshot)


def _model_for(path: Path, model: Model | None, usr0: bool) -> Model | None:
    if usr0 and model is not None and not model.has_paging:
        raise UsageError(f"{path} {NEEDS_A_128.format('only a 128 has USR 0 mode')}")
    return ZX128 if usr0 else model


def program_of(
    path: Path, data: bytes, model: Model | None, real_tape: bool = False, usr0: bool = False
) -> Program:
    """Open the bytes of a snapshot, a tape or a recording, which `path` names."""
    opened = parse_file(data, path)
    if usr0 and isinstance(opened.content, Rzx):
        raise UsageError(f"{path} is a recording, so it cannot be loaded in USR 0 mode.")
    if isinstance(opened.content, Snapshot):
        _model_for(path, model, usr0)
        snapshot = free_to_page(opened.content) if usr0 else opened.content
        return Program(path.name, snapshot, opened.data, opened.suffix)
    if isinstance(opened.content, Rzx):
        with naming(path):
            snapshot = snapshot_in(opened.content.first_snapshot)
        program = Program(path.name, snapshot, opened.data, opened.suffix)
        return replace(program, recorded_frames=opened.content.frame_count)
    tape, model = opened.content, _model_for(path, model, usr0)
    with naming(path):
        if real_tape:
            loading = load_by_ear(tape, model or ZX48, usr0)
        else:
            loading = load_by_host(tape, model, usr0)
    notes = [loading.note] if loading.note else []
    if loading.rest:
        notes.append(
            f"The program starts with {len(loading.rest)} of the tape's blocks still to play. "
            "A test can play them with `play_tape()`."
        )
    program = Program(path.name, loading.snapshot, opened.data, opened.suffix)
    return replace(program, to_play=loading.to_play, rest=loading.rest, notes=tuple(notes))


_DEADLINE_S = 10
_DESCRIBE = ("git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*")


def commit_of(program: Path) -> str | None:
    """The commit of the git work tree that holds a file, with `-dirty` if that has changes."""
    try:
        done = subprocess.run(
            _DESCRIBE,
            cwd=program.parent,
            capture_output=True,
            text=True,
            timeout=_DEADLINE_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
