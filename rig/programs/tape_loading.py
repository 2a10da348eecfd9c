"""Loads a tape in the host's emulator, up to the last edge that its loader takes from it.

The rest of the loader, and so all of the program, is left for the bench. The emulator does run on,
but only to find out whether more of the tape is wanted, and whether the load went wrong.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from skoolkit.simutils import PC

from rig.programs.basic_roms import PAGING_ROUTINES
from rig.programs.emulating import NO_KEY, CpuState, HostEmulator
from rig.programs.formats.decoding import Unusable
from rig.programs.paging import FILLS_BANKS, NEEDS_A_128, PagingWatch, in_usr0_mode
from rig.programs.tape_deck import LD_START, SLICE_T, Deck
from rig.programs.unset_memory import GapsLeft, with_free_ram_unset
from rig.screen.layers import screen_of
from rig.screen.rom_screens import basic_message
from rig.spectrum.basic_keys import basic_chords
from rig.spectrum.models import PLUS3, ZX48, ZX128, Model
from rig.spectrum.snapshot import BANK_BYTES, RAM_START, Registers, Snapshot
from rig.spectrum.tape import T_STATES_PER_S, Block, FileKind, Tape, files_on, up_to_a_stop

_START_UP_FRAMES = 100
_HOLD_FRAMES, _GAP_FRAMES = 3, 7


def waiting_for(tape: Tape, model: Model, usr0: bool = False) -> Snapshot:
    """A machine that is waiting for the tape, after `LOAD ""` or the 128's Tape Loader.

    If the tape has no BASIC program, the command is `LOAD ""CODE`. With `usr0`, it is typed in the
    48 BASIC that `USR 0` starts on a 128, where paging is not locked.
    """
    if usr0:
        return in_usr0_mode(waiting_for(tape, ZX48))
    kinds = {file.kind for file in files_on(tape)}
    if FileKind.CODE in kinds and FileKind.PROGRAM not in kinds:
        return after_typing('LOAD ""CODE\n', ZX48)
    return after_typing("\n" if model.has_paging else 'LOAD ""\n', model)


@cache
def after_typing(command: str, model: Model) -> Snapshot:
    """The machine at the point where that command first listens to the tape."""
    banks = dict.fromkeys(range(8), bytes(BANK_BYTES))
    emulator = HostEmulator(
        model, Snapshot(Registers(), banks, paging=0 if model.has_paging else None)
    )

    def run(frames: int) -> bool:
        end_t = emulator.now_t + frames * model.frame_t
        while emulator.run(end_t, LD_START):
            if emulator.has_48_rom_in:
                return True
        return False

    run(_START_UP_FRAMES)
    for chord in basic_chords(command):
        emulator.hold(())
        run(_GAP_FRAMES)
        emulator.hold(chord)
        if run(_HOLD_FRAMES):
            break
    else:
        emulator.hold(())
        run(_START_UP_FRAMES)
    return with_free_ram_unset(emulator.snapshot())


PATIENCE_S = 20
"""A program counts as started once it has not read the tape for this long."""
LOOK_AHEAD_S = 5
"""How long the emulator runs on when there is no more to play."""
MOST_CPU_S = 20
_STARTS_T = (0, 10_007, 40_013)
"""Where in the frame each try begins, which decides where the interrupts fall."""
_LOADING_ERROR = "R "
_NO_ERROR = ("0 ", "9 ", "K")
"""How BASIC's messages begin after the end of a program, after STOP, and in the editor."""
_CLEAR_SCREEN = {0x4000: bytes(6144) + b"\x38" * 768, 0x5C84: b"\0\x40", 0x5C88: b"\x21\x18"}
"""The display, and the print position as DF_CC and S_POSN hold it."""
_RETURN_FROM_48_ROM = 0x5B14
_BANKS_OF_PROGRAMS = (1, 3, 4, 6)
"""The banks in which neither BASIC keeps anything."""


@dataclass(frozen=True)
class TapeLoad:
    """How a tape is to get into a bench."""

    snapshot: Snapshot
    """What to send first."""
    to_play: tuple[Block, ...] = ()
    """What to play into EAR straight afterwards."""
    rest: tuple[Block, ...] = ()
    """What is left on the tape then."""
    note: str | None = None


@dataclass(frozen=True)
class _Trial:
    """The result of loading a tape on one model."""

    snapshot: Snapshot
    gaps_t: tuple[int, ...]
    """The gap before each block that was loaded."""
    failure: str | None
    """Why the load did not finish."""
    crash: str | None
    """What BASIC was saying at the end, if it was an error or a fresh start."""
    lacked_memory: bool
    is_stuck: bool = False
    """Whether it hung, with blocks still to load, in a loop that no key could end."""
    has_paged: bool = False
    """Whether it asked a 48K for another bank."""
    breaks_128_basic: bool = False
    """Whether it reset a 128, or went back to 128 BASIC after overwriting its paging routines."""
    waits_in_128_rom: bool = False
    """Whether it stopped there with blocks still to load, as LPRINT does with no printer."""


class _Moment(NamedTuple):
    snapshot: Snapshot
    now_t: int
    deck: Deck


def load_by_host(tape: Tape, model: Model | None, usr0: bool = False) -> TapeLoad:
    """Load a tape in the host's emulator, as `model` would.

    With no model, try the 48K first. Raises Unusable.
    """
    if model == PLUS3:
        return _without_128_basic(tape, usr0)
    trial, note = _try(tape, model or ZX48, usr0), None
    if model is None or not model.has_paging:
        if why := _why_a_128(tape, trial):
            if model is not None:
                raise Unusable(NEEDS_A_128.format(why))
            trial = _try(tape, ZX128)
    elif not usr0 and (in_48_basic := _in_48_basic(tape, trial)):
        trial, note = in_48_basic
    if trial.failure:
        raise Unusable(
            f"never finishes loading: {trial.failure}. Check that the tape is whole. To see what "
            "the machine makes of it, play it as a real tape."
        )
    return TapeLoad(trial.snapshot, (), tape.blocks[len(trial.gaps_t) :], note)


def _without_128_basic(tape: Tape, usr0: bool) -> TapeLoad:
    """Load a tape for a +2A or +3, whose 48 BASIC is the only one that the host has too."""
    loading = load_by_host(tape, ZX128, usr0=True)
    if usr0:
        return loading
    from_the_menu = load_by_host(tape, ZX128).snapshot
    if from_the_menu.paging is not None and any(
        from_the_menu.banks[bank] != loading.snapshot.banks[bank] for bank in _BANKS_OF_PROGRAMS
    ):
        raise Unusable(
            "loads rightly only in 128 BASIC, and the rig cannot load a tape in that of a +2A or "
            "+3. Load a snapshot that was saved from a +3."
        )
    return replace(loading, note="It was loaded in USR 0 mode, as the rig has no +3 BASIC.")


def load_by_ear(tape: Tape, model: Model, usr0: bool = False) -> TapeLoad:
    """Plan to play a tape to the bench, as far as its loader reads. Raises Unusable."""
    trial, note = _try(tape, model, usr0), None
    if not model.has_paging:
        if why := _why_a_128(tape, trial):
            raise Unusable(NEEDS_A_128.format(why))
    elif not usr0 and (in_48_basic := _in_48_basic(tape, trial)):
        (trial, note), model = in_48_basic, ZX48
    blocks = up_to_a_stop(tape.blocks, model)
    if not trial.failure:
        blocks = blocks[: len(trial.gaps_t)]
        if not tape.has_own_pauses:
            gaps_t = (*trial.gaps_t[1:], 0)
            blocks = tuple(
                replace(block, pause_t=max(block.pause_t, gap_t))
                for block, gap_t in zip(blocks, gaps_t, strict=True)
            )
    return TapeLoad(waiting_for(tape, model, usr0), blocks, tape.blocks[len(blocks) :], note)


def load_whole(tape: Tape, model: Model) -> Snapshot:
    """Load a tape of one file, as the ROM saves them, without looking at what it then does."""
    start, load = waiting_for(tape, model), partial(_load_whole, tape, model)
    loaded = load(start)
    return replace(loaded, unset=GapsLeft(start, loaded, load))


def _load_whole(tape: Tape, model: Model, start: Snapshot) -> Snapshot:
    emulator = HostEmulator(model, start)
    deck = Deck(tape.blocks, emulator)
    while deck.load_at_once() and len(deck.gaps_t) < len(tape.blocks):
        emulator.run(emulator.now_t + LOOK_AHEAD_S * T_STATES_PER_S, LD_START)
    # As RUN would, take away what the ROM printed while it loaded.
    for address, data in _CLEAR_SCREEN.items():
        emulator.write(address, data)
    return emulator.snapshot()


def _in_48_basic(tape: Tape, from_the_menu: _Trial) -> tuple[_Trial, str] | None:
    """Load a 48K tape that fails on a 128 as its user would, and give a note that says so.

    A program that pages is meant for the 128 too, so if it resets one, that is its own fault.
    """
    why = from_the_menu.failure
    if not (why or from_the_menu.breaks_128_basic or from_the_menu.waits_in_128_rom):
        return None
    trial = _try(tape, ZX48)
    if trial.failure or trial.lacked_memory:
        return None
    if not why:
        if tape.is_marked_128k or trial.has_paged or _reset(trial.crash):
            return None
        if from_the_menu.breaks_128_basic:
            why = "it crashes the machine"
        elif len(trial.gaps_t) > len(from_the_menu.gaps_t):
            why = f"it stops after block {len(from_the_menu.gaps_t)}"
        else:
            return None
    return trial, f"It was loaded in 48 BASIC, since from the 128's menu {why}."


def _reset(message: str | None) -> bool:
    """Whether BASIC's message is one that it shows when it starts."""
    return message is not None and ("Sinclair" in message or "menu" in message)


def _why_a_128(tape: Tape, on_a_48k: _Trial) -> str | None:
    if tape.is_marked_128k:
        return "the file says so"
    if on_a_48k.lacked_memory:
        return FILLS_BANKS
    if on_a_48k.failure or on_a_48k.crash:
        on_a_128 = _try(tape, ZX128)
        if not (on_a_128.failure or on_a_128.crash):
            return f"on a 48K {on_a_48k.failure or f'it ends in {on_a_48k.crash!r}'}"
    if on_a_48k.is_stuck and len(_try(tape, ZX128).gaps_t) > len(on_a_48k.gaps_t):
        return f"on a 48K it halts after block {len(on_a_48k.gaps_t)}, where a 128 loads on"
    return None


def _try(tape: Tape, model: Model, usr0: bool = False) -> _Trial:
    """Load a tape, and again after a loading error: a loader may work only some of the time."""
    for start_t in _STARTS_T:
        trial = _try_from(start_t, tape, model, usr0)
        if not (trial.crash or "").startswith(_LOADING_ERROR):
            break
    return trial


def _try_from(start_t: int, tape: Tape, model: Model, usr0: bool) -> _Trial:
    blocks, start = up_to_a_stop(tape.blocks, model), waiting_for(tape, model, usr0)
    emulator = HostEmulator(ZX48 if start.paging is None else model, start, start_t)
    watch = None if emulator.model.has_paging else PagingWatch(emulator)
    deck = Deck(blocks, emulator)
    handover = _play(emulator, deck, len(blocks))
    if handover is None:
        return _Trial(start, (), f"it was still loading after {MOST_CPU_S} s of work", None, False)
    message = basic_message(screen_of(emulator.display, None))
    crash = message if message and not message.startswith(_NO_ERROR) else None
    loaded, failure = len(handover.deck.gaps_t), None
    is_listening = emulator.now_t - deck.asked_t < SLICE_T
    if not loaded or (is_listening and len(blocks) == len(tape.blocks)):
        failure = "the tape ends while the loader is still waiting for more"
    elif crash and (loaded < len(blocks) or crash.startswith(_LOADING_ERROR)):
        failure = f"after block {loaded} of {len(tape.blocks)}, BASIC says {crash!r}"
    load = partial(_load_again, emulator.model, blocks, start_t)
    snapshot = replace(handover.snapshot, unset=GapsLeft(start, handover.snapshot, load))
    trial = _Trial(snapshot, handover.deck.gaps_t, failure, crash, lacked_memory=False)
    if watch is not None:
        trial = replace(trial, lacked_memory=watch.needs_a_128(), has_paged=watch.has_paged)
    elif _reset(crash) or _runs_spoilt_routines(start, handover, emulator):
        trial = replace(trial, breaks_128_basic=True)
    elif loaded < len(blocks) and emulator.state[PC] < RAM_START:
        trial = replace(trial, waits_in_128_rom=not emulator.has_48_rom_in)
    return replace(trial, is_stuck=loaded < len(blocks) and _is_stuck(emulator))


def _load_again(model: Model, blocks: Sequence[Block], start_t: int, start: Snapshot) -> Snapshot:
    emulator = HostEmulator(model, start, start_t)
    handover = _play(emulator, Deck(blocks, emulator), len(blocks))
    return handover.snapshot if handover else start


def _runs_spoilt_routines(start: Snapshot, handover: _Moment, at_the_end: HostEmulator) -> bool:
    """Whether the program overwrites 128 BASIC's paging routines, and then returns through them."""

    def are_spoilt(emulator: HostEmulator) -> bool:
        return bytes(emulator.banks[5][PAGING_ROUTINES]) != start.banks[5][PAGING_ROUTINES]

    if not are_spoilt(at_the_end):
        return False
    emulator = HostEmulator(ZX128, handover.snapshot, handover.now_t)
    while emulator.run(at_the_end.now_t, _RETURN_FROM_48_ROM):
        if are_spoilt(emulator):
            return True
    return False


def _is_stuck(emulator: HostEmulator) -> bool:
    """Whether it runs on without reading a port or changing its memory."""
    banks, ports = emulator.snapshot().banks, set[int]()

    def read_port(_state: CpuState, port: int) -> int:
        ports.add(port)
        return NO_KEY

    emulator.connect(read_port)
    emulator.run(emulator.now_t + SLICE_T)
    return not ports and emulator.snapshot().banks == banks


def _play(emulator: HostEmulator, deck: Deck, blocks: int) -> _Moment | None:
    """Run until the program stops reading the tape. Return the moment of the last edge read."""

    def now() -> _Moment:
        return _Moment(emulator.snapshot(), emulator.now_t, deck.copy())

    def patience_t() -> int:
        return T_STATES_PER_S * (PATIENCE_S if len(deck.gaps_t) < blocks else LOOK_AHEAD_S)

    deadline_s, last_heard = time.thread_time() + MOST_CPU_S, now()
    while emulator.now_t < deck.heard_t + patience_t():
        if time.thread_time() > deadline_s:
            return None
        in_rom = emulator.state[PC] == LD_START and emulator.has_48_rom_in
        if in_rom and deck.load_at_once():
            last_heard, in_rom = now(), False
        before = now()
        # The ROM passes LD_START at every pulse of a block that it cannot read.
        deck.run(None if in_rom else LD_START)
        if deck.heard_t != before.deck.heard_t:
            last_heard = before
    if deck.heard_t == last_heard.deck.heard_t:
        return last_heard
    # Only now is it known which slice had the last edge. It is run again to find that edge, in case
    # it was hurried, and once more to stop there.
    heard_t = _run_on(emulator.model, last_heard, deck.heard_t).deck.heard_t
    return _run_on(emulator.model, last_heard, heard_t)


def _run_on(model: Model, moment: _Moment, until_t: int) -> _Moment:
    emulator, deck = HostEmulator(model, moment.snapshot, moment.now_t), moment.deck.copy()
    deck.resume(emulator)
    emulator.run(until_t + 1)
    return _Moment(emulator.snapshot(), emulator.now_t, deck)
