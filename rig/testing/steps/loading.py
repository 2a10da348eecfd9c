"""The steps that put a program into the machine: `load`, `play_tape` and `start_basic`."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from rig.bench.bench import Ability, require
from rig.bench.health import BenchUse
from rig.errors import BenchFault, UsageError
from rig.loading.loader import LoadReport
from rig.programs.build import Build, Pokes, parse_pokes, poked
from rig.programs.presses_file import WrittenPress, as_written, presses_of, read_presses
from rig.programs.program import Program
from rig.programs.snow import rehearsed_snow
from rig.programs.symbols import read_symbols
from rig.screen.layers import screen_of
from rig.screen.rom_screens import is_start_up_screen
from rig.spectrum.display import DISPLAY_BYTES, Colour
from rig.spectrum.keys import Joy, Joystick, chord_name, lacking_joystick
from rig.spectrum.models import Model
from rig.spectrum.presses import Presses
from rig.spectrum.snapshot import Registers, Snapshot
from rig.spectrum.tape import Block, is_header, up_to_a_stop, without_last_pause
from rig.testing.files import FileName, Files, ProgramRequest
from rig.testing.outcome import Outcome, State
from rig.testing.step import TIMEOUT_S, Context, File, Preflight, Step, mistakes_at
from rig.testing.steps.watching import await_readiness
from rig.userfiles import mistake_at

_NAMING_S = 1.0
"""How long the ROM may take to print the name in a tape's header."""
_WHOLE = re.compile("-?[0-9]{1,12}")
_NEW = Registers(pc=0x11CB, de=0xFFFF, i=0x3F)
"""The 48 ROM's cold start, entered past address 0, which a DivMMC would trap."""


def _as_written(pokes: object) -> dict[str, str]:
    """Put pokes as a script writes them, in which a list of bytes is `1,2`."""
    if not isinstance(pokes, Mapping):
        raise UsageError(f"Give pokes as {{address: value}}, not {pokes!r:.60}.")
    written = {
        _as_text(place): ",".join(map(_as_text, value if _is_list(value) else [value]))
        for place, value in pokes.items()
    }
    try:
        parsed_pokes(written)
    except UsageError:
        raise UsageError("Give each address or symbol a number, as in `{35899: 0}`.") from None
    return written


def _as_text(value: object) -> str:
    return f"{value:d}" if isinstance(value, int) else str(value)


def _is_list(value: object) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str)


def parsed_pokes(written: Mapping[Any, Any]) -> Pokes:
    return parse_pokes([f"{place}={value}" for place, value in written.items()])


WrittenPokes: TypeAlias = Annotated[Mapping[Any, Any], PlainValidator(_as_written)]


def _as_lists(presses: str | Sequence[WrittenPress]) -> object:
    return presses if isinstance(presses, str) else [list(press) for press in presses]


def _file_or_list(presses: object) -> str | tuple[WrittenPress, ...]:
    if isinstance(presses, Presses):
        return as_written(presses)
    if isinstance(presses, str | os.PathLike) and os.fspath(presses):
        return os.fsdecode(presses)
    if isinstance(presses, str | bytes | Mapping) or not isinstance(presses, Iterable):
        raise UsageError(
            f"Give a file, or a list of (keys, down_frame, up_frame), not {presses!r:.60}."
        )
    written = tuple(map(_written_press, presses))
    presses_of(written)
    return written


def _written_press(press: object) -> WrittenPress:
    match press:
        case [str(keys), down, up] if all(_WHOLE.fullmatch(str(each)) for each in (down, up)):
            return keys, int(str(down)), int(str(up))
    raise UsageError(
        f'A press is (keys, down_frame, up_frame), as in ("SPACE", 50, 75), not {press!r:.60}.'
    )


WrittenPresses: TypeAlias = Annotated[
    FileName | Iterable[WrittenPress], PlainValidator(_file_or_list), PlainSerializer(_as_lists)
]


class Load(Step[LoadReport]):
    """Reset the machine and start a snapshot, a tape, a recording, a BASIC listing or a source.

    `pokes` change bytes first, by address or by symbol. With `real_tape`, the tape is played into
    EAR, until it stops or its loader is done. `symbols` is a label file, and `usr0` loads in a
    128's USR 0 mode. `presses` is a file or a list of (keys, down_frame, up_frame), which go on
    while the test watches. In a script, `file` may be left to the case.
    """

    name = "load"
    starts_program = True

    file: File | None = None
    defines: Mapping[str, int] = Field(default={})
    pokes: WrittenPokes = Field(default={})
    real_tape: bool = False
    symbols: File | None = None
    usr0: bool = False
    presses: WrittenPresses | None = None

    def run(self, context: Context) -> Outcome[LoadReport]:
        refuse_while_holding(context.state)
        bench = context.bench
        return _start(self.program(context.files, bench.model, bench.description.joystick), context)

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        # The file may have changed since.
        assert then.state is not None
        assert then.state.program is not None
        return _start(then.state.program, context)

    def prepare(self, preflight: Preflight, state: State) -> State:
        refuse_while_holding(state)
        program = self.program(preflight.files)
        for bench in preflight.benches:
            program = self.program(preflight.files, bench.model, bench.keyboard.joystick)
            require(_needs_of(program.presses), bench.abilities)
            bench.check_snapshot(program.snapshot)
        return replace(state, program=program, tape=program.rest)

    def program(
        self, files: Files, model: Model | None = None, joystick: Joystick | None = None
    ) -> Program:
        """Open it. A recording gets its keys only if it is told the bench's model and joystick."""
        if self.file is None:
            raise UsageError("Give the path of a file to load.")
        request = ProgramRequest(self.file, self.defines, None, self.real_tape, usr0=self.usr0)
        program = files.program(request)
        if program.recorded_frames and model:
            # Imported here so that other programs load where the machine's core will not build.
            from rig.bench.reference.rzx import with_recorded_keys

            program = with_recorded_keys(program, model, joystick is Joystick.KEMPSTON)
        if self.symbols is not None:
            with mistakes_at("symbols"):
                listed = files.read(self.symbols, read_symbols)
            program = replace(program, symbols={**listed, **program.symbols})
        with mistakes_at("pokes"):
            build = poked(Build(program.snapshot, program.symbols), parsed_pokes(self.pokes))
        with mistakes_at("presses"):
            return self._with_presses(replace(program, snapshot=build.snapshot), files)

    def inputs(self) -> Sequence[FileName]:
        return [file for file in (self.symbols, self.presses) if isinstance(file, str)]

    def file_arguments(self) -> Sequence[str]:
        names = super().file_arguments()
        return (*names, "presses") if isinstance(self.presses, str) else names

    def _with_presses(self, program: Program, files: Files) -> Program:
        if self.presses is None:
            return program
        if program.recorded_frames:
            raise UsageError(f"{self.file} is a recording, which has keys of its own.")
        if program.to_play:
            raise UsageError(
                "A tape that is played into EAR does not start its program in any one frame, so "
                "it cannot take presses."
            )
        if isinstance(self.presses, str | os.PathLike):
            return replace(program, presses=files.read(self.presses, read_presses))
        return replace(program, presses=presses_of(self.presses))

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.real_tape and self.pokes:
            raise mistake_at("real_tape", "A real tape goes straight in, so it cannot take pokes.")
        return self


class StartBasic(Step[None]):
    """Start 48 BASIC afresh, and return when it is ready to be typed at."""

    name = "start_basic"
    starts_program = True

    def run(self, context: Context) -> Outcome[None]:
        refuse_while_holding(context.state)
        basic = Program.of("48 BASIC", Snapshot.of_48k(_NEW, bytes(0xC000)))
        state = _start(basic, context).state
        ready = await_readiness(context, "BASIC to start", is_start_up_screen, TIMEOUT_S)
        context.viewer.expect_resets()
        return replace(ready, state=state)


class PlayTape(Step[None]):
    """Start the tape again, and return at its next stop or its end, or after so many blocks."""

    name = "play_tape"

    blocks: int | None = Field(default=None, ge=1)

    def run(self, context: Context) -> Outcome[None]:
        left = self._left_in(context.state)
        number = self.blocks or len(up_to_a_stop(left, context.bench.model))
        context.bench.require_program()
        context.bench.play_tape(without_last_pause(left[:number]))
        context.viewer.last_input_s = context.bench.clock.now_s()
        said = f"Played the tape on, and left {len(left) - number} of its blocks."
        return Outcome(said=said, kind="load", state=replace(context.state, tape=left[number:]))

    def prepare(self, preflight: Preflight, state: State) -> State:
        self._left_in(state)
        return state

    def _left_in(self, state: State) -> tuple[Block, ...]:
        if not state.tape:
            raise UsageError("There is no tape left to play. Load one that has more on it.")
        if self.blocks and self.blocks > len(state.tape):
            raise UsageError(
                f"blocks must be from 1 to the {len(state.tape)} left, not {self.blocks}."
            )
        return state.tape


def refuse_while_holding(state: State) -> None:
    if state.held:
        raise UsageError(
            f"Nothing can be loaded while keys are held, as {chord_name(state.held)} is, since "
            "loading needs the keys. Load first."
        )


def _needs_of(presses: Presses) -> dict[Ability, str]:
    needed = {Ability.FRAMES: "a load with presses"} if presses else {}
    if switches := sorted(str(key) for key in presses.controls if isinstance(key, Joy)):
        needed[Ability.JOYSTICK] = switches[0]
    return needed


def _start(program: Program, context: Context) -> Outcome[LoadReport]:
    bench = context.bench
    require(_needs_of(program.presses), bench.abilities)
    context.log.keep_program(program)
    report = bench.load(program.snapshot, context.progress, program.to_play, program.presses)
    context.log.film.roll(bench, from_load=True)
    if program.to_play:
        # What the ROM shows while it loads says nothing about the program before this one.
        context.viewer.note_load(None)
        began_s = bench.clock.now_s()
        _play_from_start(program.to_play, context)
        report = replace(report, seconds=report.seconds + bench.clock.now_s() - began_s)
    context.log.loaded(program, report)
    first_screen = screen_of(program.snapshot.ram[:DISPLAY_BYTES], Colour.WHITE)
    context.viewer.note_load(first_screen, program.symbols)
    state = State(program, report.lost, report.risk, program.rest, fonts=context.state.fonts)
    if Ability.FRAMES in bench.abilities:
        state = replace(
            state, counts_frames=program.end_frame > 0, frame_reached=bench.frames.current
        )
    if Ability.MEMORY not in bench.abilities:
        state = replace(state, foreseen_snow=rehearsed_snow(program.snapshot, bench.model))
    lacking = lacking_joystick(program.snapshot.joystick, bench.description.joystick)
    return Outcome(
        value=report,
        kind="load",
        state=state,
        use=BenchUse(Counter(each.key for each in program.presses)),
        warning=program.parting.said if program.parting else lacking,
    )


def _play_from_start(blocks: Sequence[Block], context: Context) -> None:
    """Play to a waiting ROM. It prints a header's name, which proves the EAR lead."""
    if len(blocks) > 1 and is_header(blocks[0]):
        context.bench.play_tape(blocks[:1])
        blocks = blocks[1:]
        named = context.viewer.watch(lambda seen: "".join(seen.screen.text[:-4]).strip(), _NAMING_S)
        if not named.met:
            raise BenchFault(
                "The machine did not hear the tape's first header. Check the EAR lead."
            )
    context.bench.play_tape(without_last_pause(blocks), context.progress)
