"""What a test can do to a bench, as values that can be done again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from rig.bench.bench import Bench
from rig.bench.video.camera import Sighting
from rig.drivers.keyboard import KeyChange, Stroke
from rig.errors import MissingAbility
from rig.hearing.sound import Sound
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.screen.likeness import alike
from rig.screen.screen import Screen
from rig.spectrum.keys import Key
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.testing.idling import LEARNING_S, Idling
from rig.testing.transcript import Transcript

Condition: TypeAlias = Callable[[Screen], object]

_LOST_S = 1.5
"""A grabber may need this long to lock on again. A picture that is out for longer is a fault."""
_QUIET_S = 0.4
_MOST_PRESSES = 5
_SHORTEST_IDLING_S = 1.0
"""A program that has been still for less may only be slow, however short the test's timeout."""
SCROLL_ON = Stroke((Key.Y,))
"""The answer to `scroll?`."""


@dataclass(frozen=True)
class Load:
    snapshot: Snapshot


@dataclass(frozen=True)
class PlayTape:
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Press:
    strokes: tuple[Stroke, ...]


@dataclass(frozen=True)
class ChangeKeys:
    """Move keys down and up. They stay as it leaves them."""

    changes: tuple[KeyChange, ...]
    gap_ms: int = 0


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class AwaitStillness:
    """Wait until the picture has stopped changing, but no longer than so long."""

    patience_s: float


@dataclass(frozen=True)
class Watch:
    """Watch until a screen meets a condition. With none, take the first that is drawn."""

    condition: Condition | None = None
    timeout_s: float = 0.0
    strokes: tuple[Stroke, ...] = ()
    """Pressed first, and again whenever the whole wait goes by with nothing happening."""


@dataclass(frozen=True)
class Transcribe:
    """Collect printed lines until one holds a text, and answer each `scroll?` on the way."""

    until: str
    timeout_s: float
    fonts: tuple[Font, ...] = ()


@dataclass(frozen=True)
class Listen:
    """Listen to what is played from now on; or from the moment of pressing these strokes."""

    seconds: float
    strokes: tuple[Stroke, ...] = ()


@dataclass(frozen=True)
class RecordVideo:
    seconds: float


ActionWithoutResult: TypeAlias = Load | PlayTape | Press | ChangeKeys | Wait | AwaitStillness
"""The actions that give the test no screen."""
Action: TypeAlias = ActionWithoutResult | Watch | Transcribe | Listen | RecordVideo


@dataclass(frozen=True)
class Watched:
    """How a Watch ended."""

    sighting: Sighting
    met: bool
    blind: bool
    """Whether the video may have been out for some of the time."""
    presses: int = 0
    """How often its strokes were made."""


def act(bench: Bench, action: ActionWithoutResult) -> None:
    """Do anything but watch, and return when it is over."""
    match action:
        case Load(snapshot):
            bench.load(snapshot)
        case PlayTape(blocks):
            bench.loader.play_tape(blocks)
        case Press(strokes):
            _sleep_until(bench, bench.press(strokes))
        case ChangeKeys(changes, gap_ms):
            _sleep_until(bench, bench.change_keys(changes, gap_ms))
        case Wait(seconds):
            bench.clock.sleep(seconds)
        case AwaitStillness(patience_s):
            _await_stillness(bench, patience_s)


def watch(
    bench: Bench, action: Watch, on_sighting: Callable[[Sighting], None] = lambda _: None
) -> Watched:
    """Watch frames drawn from now on. Raises BenchFault if the video is out for long."""
    if action.strokes:
        return _press_and_watch(bench, action, on_sighting)
    legible_s = began_s = bench.clock.now_s()
    sighting, blind = bench.video.look(began_s), False
    while True:
        on_sighting(sighting)
        blind |= sighting.dark
        if sighting.fault is None:
            legible_s = sighting.shown_s
            if action.condition is None or action.condition(sighting.screen):
                return Watched(sighting, True, blind)
            if sighting.shown_s > began_s + action.timeout_s:
                return Watched(sighting, False, blind)
        elif sighting.shown_s > legible_s + _LOST_S:
            raise sighting.fault
        sighting = bench.video.look()


def transcribe(
    bench: Bench, action: Transcribe, on_sighting: Callable[[Sighting], None] = lambda _: None
) -> tuple[Watched, Transcript]:
    transcript, end_s = Transcript(action.until), bench.clock.now_s() + action.timeout_s

    def read(sighting: Sighting) -> None:
        on_sighting(sighting)
        if sighting.fault is None:
            transcript.add(in_fonts(sighting.screen, action.fonts), sighting.shown_s)

    def needs_us(_screen: Screen) -> bool:
        return transcript.is_finished or transcript.is_asking

    blind = False
    while True:
        watched = watch(bench, Watch(needs_us, end_s - bench.clock.now_s()), read)
        blind |= watched.blind
        if transcript.has_until or not watched.met or bench.clock.now_s() > end_s:
            return Watched(watched.sighting, transcript.has_until, blind), transcript
        act(bench, Press((SCROLL_ON,)))
        transcript.note_answer()


def listen(bench: Bench, action: Listen) -> Sound:
    if bench.audio is None:
        raise MissingAbility(
            f"Bench {bench.name} cannot hear. Give it an audio.device in its config."
        )
    began_s = bench.clock.now_s()
    if not action.strokes:
        return bench.audio.made_after(began_s, action.seconds)
    up_s = bench.press(action.strokes)
    sound = bench.audio.arriving(began_s, action.seconds)
    _sleep_until(bench, up_s)
    return sound


def _press_and_watch(
    bench: Bench, action: Watch, on_sighting: Callable[[Sighting], None]
) -> Watched:
    before: list[Sighting] = []
    watch(bench, Watch(lambda _: False, LEARNING_S), before.append)
    idling = Idling([sighting for sighting in before if sighting.fault is None])

    def follow(sighting: Sighting) -> None:
        on_sighting(sighting)
        idling.add(sighting)

    for presses in range(1, _MOST_PRESSES + 1):  # noqa: B007
        up_s = bench.press(action.strokes)
        pressing_s = max(up_s - bench.clock.now_s(), 0)
        watched = watch(bench, Watch(action.condition, pressing_s + action.timeout_s), follow)
        _sleep_until(bench, up_s)
        if watched.met or action.timeout_s < _SHORTEST_IDLING_S or not idling.nothing_happened:
            break
    return replace(watched, presses=presses)


def _await_stillness(bench: Bench, patience_s: float) -> None:
    began_s = bench.clock.now_s()
    changed = latest = bench.video.look(began_s)
    while latest.shown_s < min(changed.shown_s + _QUIET_S, began_s + patience_s):
        latest = bench.video.look()
        if not alike(latest.screen, changed.screen):
            changed = latest


def _sleep_until(bench: Bench, time_s: float) -> None:
    bench.clock.sleep(max(time_s - bench.clock.now_s(), 0))
