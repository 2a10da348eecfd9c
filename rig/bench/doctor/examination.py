"""The doctor's checks, in the order in which a bench is brought up."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from enum import StrEnum
from statistics import median
from typing import Generic, TypeVar

from rig.bench.bench import Sighting
from rig.bench.choice import BenchChoice
from rig.bench.doctor.emulators import try_emulator
from rig.bench.doctor.failed_load import FailedLoad
from rig.bench.doctor.miswiring import (
    explain_joystick,
    explain_keys,
    explain_stuck_joystick,
    explain_stuck_keys,
    no_key_works,
)
from rig.bench.doctor.probes import ChangeMeter, KeyProbe, frames_trial, trial_snapshot
from rig.bench.lock import lock_devices
from rig.bench.opening import chosen_settings
from rig.bench.settings import WiredSettings
from rig.bench.video.camera import KeysDead
from rig.bench.video.video import WiredVideo
from rig.bench.wired import audio_of, connect, loader_and_video
from rig.bench.wiring import Wires, wires_of
from rig.drivers.devices import public_name
from rig.drivers.journal import Journal
from rig.drivers.keyboard import Keyboard, Stroke
from rig.errors import BenchFault
from rig.loading.boot import usual_start_s
from rig.loading.footprint import Placing
from rig.loading.link import LoadFault
from rig.screen.screen import Colour
from rig.spectrum.keys import Joy, Joystick, Key
from rig.vision.card import keys_down
from rig.vision.no_signal import no_signal
from rig.wires.boundary import Clock

_HOLDS_MS = (120, 300, 600)
"""A slow grabber or a busy host can miss a short press, so a key that fails is held for longer."""
_PROMPT_S = 0.1
_RELEASE_S = 0.06
_GRACE_S = 0.5
"""Extra time for a key to show, in case the video has become slower since the calibration."""
_LONGEST_UNREADABLE_S = 3.0
_K = TypeVar("_K", Key, Joy)


class CheckStatus(StrEnum):
    OK = "ok"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Something that it needs has failed."""


@dataclass(frozen=True)
class Check:
    name: str
    status: CheckStatus
    message: str


@dataclass(frozen=True)
class DoctorReport:
    """The outcome of each of `rig doctor`'s checks on one bench."""

    bench: str
    hardware: bool
    checks: tuple[Check, ...]

    @property
    def first_failure(self) -> Check | None:
        return next((check for check in self.checks if check.status is CheckStatus.FAILED), None)

    def to_json(self) -> dict[str, object]:
        failure = self.first_failure
        return {
            "format": 1,
            "verdict": "error" if failure else "pass",
            **({"error": failure.message} if failure else {}),
            "bench": self.bench,
            "hardware": self.hardware,
            "checks": [asdict(check) for check in self.checks],
        }


_PINGS = 50
_FRAMES_TRIES = 2
_COUNTING_S = 1.0
_POWER_OFF_S = 1.0
_KEY_TO_ULA_S = 0.06
"""What a key may spend in USB, the adapter and the test card's loop, before any video."""


def examine(choice: BenchChoice, on_check: Callable[[Check], None]) -> DoctorReport:
    """Lock a bench and check it. `on_check` hears of each check as it ends."""
    name, settings = chosen_settings(choice)
    if not isinstance(settings, WiredSettings):
        on_check(check := _tried("machine", lambda: try_emulator(name, settings)))
        return DoctorReport(name, False, (check,))
    with lock_devices(name, settings.devices, choice.wait_s):
        checks = examine_wires(wires_of(settings, choice.seed), settings, on_check)
        return DoctorReport(name, settings.is_hardware, checks)


def examine_wires(
    wires: Wires, settings: WiredSettings, on_check: Callable[[Check], None]
) -> tuple[Check, ...]:
    checks: dict[str, Check] = {}
    with ExitStack() as opened:
        checker = _Examination(wires, settings, opened)
        for step, needs in (
            (checker.ports, []),
            (checker.adapter, ["ports"]),
            (checker.video, []),
            (checker.reset, ["adapter", "video"]),
            (checker.load, ["reset"]),
            (checker.keys, ["load"]),
            *([(checker.joystick, ["keys"])] if settings.keyboard.joystick else []),
            (checker.latency, ["keys"]),
            *([(checker.sound, ["keys"])] if settings.has_audio else []),
            *([(checker.frames, ["latency"])] if settings.keyboard.frame_wire else []),
        ):
            name = step.__name__
            if lacking := [need for need in needs if checks[need].status is not CheckStatus.OK]:
                checks[name] = Check(
                    name, CheckStatus.SKIPPED, f"It needs {' and '.join(lacking)}."
                )
            else:
                checks[name] = _tried(name, step)
            on_check(checks[name])
    return tuple(checks.values())


def _tried(name: str, step: Callable[[], str]) -> Check:
    try:
        return Check(name, CheckStatus.OK, step())
    except BenchFault as fault:
        return Check(name, CheckStatus.FAILED, str(fault))


class _Examination:
    """The checks of one bench, in which each leaves what it opened to the next.

    Each says what it found, or raises BenchFault.
    """

    def __init__(self, wires: Wires, settings: WiredSettings, opened: ExitStack) -> None:
        self._wires = wires
        self._clock = wires.clock
        self._settings = settings
        self._interface = settings.keyboard.interface
        self._opened = opened
        self._journal = Journal(wires.clock)
        self._can_reset = False
        self._answers: dict[Key, KeyAnswer[Key]] = {}

    def ports(self) -> str:
        self._adapter_port = self._opened.enter_context(closing(self._wires.open_adapter_port()))
        self._link_port = self._wires.open_link_port()
        if self._link_port:
            self._opened.callback(self._link_port.close)
        ports = {"adapter": self._settings.keyboard.port}
        ports |= {"link": self._settings.loader.port} if self._link_port else {}
        names = (f"{use} on {public_name(port or 'a virtual port')}" for use, port in ports.items())
        return f"Opened: {', '.join(names)}."

    def adapter(self) -> str:
        adapter = connect(self._adapter_port, self._wires, self._settings, self._journal)
        self._adapter = self._opened.enter_context(closing(adapter))
        self._can_reset = True
        resent_before = adapter.resends
        round_trip_s = median(adapter.ping() for _ in range(_PINGS))
        found = f"{adapter.identity}. It answers in {_ms(round_trip_s)}."
        if resent := adapter.resends - resent_before:
            found += f" {_PINGS} messages took {resent} more tries: try a shorter USB lead."
        return found

    def video(self) -> str:
        self._camera = self._opened.enter_context(closing(self._wires.open_camera()))
        self._meter = ChangeMeter(self._camera, self._clock)
        first = frame = self._camera.frame(self._clock.now_s())
        frames = 0
        while frame.arrived_s < first.arrived_s + _COUNTING_S:
            frame, frames = self._camera.frame(frame.arrived_s), frames + 1
        # A program may have left the screen black or blue, but not through a reset.
        if (blank := no_signal(frame.image)) and self._can_reset and not self._restarts():
            raise BenchFault(
                f"The picture is only {blank}, even after a reset, as from a grabber with no "
                "signal. Check the Spectrum's power, the video cable, video.input and "
                "video.standard."
            )
        height, width = frame.image.shape[:2]
        rate = frames / (frame.arrived_s - first.arrived_s)
        unproved = (
            f" It is only {blank}: is there a signal?" if blank and not self._can_reset else ""
        )
        return f"{width}x{height} at {rate:.0f} frames a second.{unproved}"

    def reset(self) -> str:
        if not self._restarts():
            wires = (
                "the PS/2 clock (Nano D2) and data (D3) wires, and keyboard.interface"
                if self._interface.is_ps2
                else "the reset wire, from Nano A0 through its transistor to /RESET, and the ground"
            )
            cause = self._settings.machine_kind.deaf_cause if self._interface.is_ps2 else ""
            cure = f"{cause} Check {wires}.".lstrip()
            raise BenchFault(
                f"A reset did not change the picture. {cure} "
                "If a TV shows the reset, the grabber is frozen or on another input."
            )
        if not self._settings.keyboard.relay:
            return "The machine restarts."
        if not self._restarts(cold=True):
            raise BenchFault(
                "Cutting the power did not change the picture. Check the relay, its wire from "
                "Nano A1 and its normally closed contact, or remove keyboard.relay."
            )
        return "The machine restarts, by reset and by the relay."

    def load(self) -> str:
        loader, self._video = loader_and_video(
            self._adapter, self._link_port, self._camera, self._wires, self._settings, self._journal
        )
        settings = self._settings
        workarounds = []
        try:
            # The test card is a 48K program, and firmware may start a 128 with its paging off.
            if settings.model.has_paging and settings.loader.boot_kind.from_card:
                loader.load(trial_snapshot(settings.model))
                workarounds += loader.workarounds
            self._video.show_card()
            acuity = self._video.acuity()
            workarounds += loader.workarounds
        except LoadFault as fault:
            probe = KeyProbe(self._adapter, self._meter, self._clock)
            raise BenchFault(FailedLoad(probe, settings).explain(fault)) from None
        except KeysDead:
            raise BenchFault(no_key_works(self._interface)) from None
        way = f"{settings.loader.boot} and {settings.loader.link}"
        found = f"The test card went in by {way}, and reads well. {acuity}"
        return " ".join([found, *dict.fromkeys(workarounds)])

    def keys(self) -> str:
        test = KeyTest(self._adapter, self._video, self._clock, Key)
        if stuck := test.down_at_rest():
            raise BenchFault(explain_stuck_keys(stuck, self._interface))
        self._answers = {key: test.answer_to(key) for key in Key}
        seen = {key: answer.seen for key, answer in self._answers.items()}
        if cause := explain_keys(seen, self._interface):
            raise BenchFault(cause)
        found = f"All {len(Key)} work."
        if again := [str(key) for key, answer in self._answers.items() if answer.tries > 1]:
            found += f" It took more than one try to see {' '.join(again)}: is a joint loose?"
        return found

    def joystick(self) -> str:
        kind = self._settings.keyboard.joystick
        if kind is not Joystick.KEMPSTON:
            keys = " ".join(str(self._adapter.wired(switch)) for switch in Joy)
            return f"It is the keys {keys} (right, left, down, up and fire), which work."
        test = KeyTest(self._adapter, self._video, self._clock, Joy)
        if stuck := test.down_at_rest():
            raise BenchFault(explain_stuck_joystick(stuck, self._interface))
        seen = {switch: test.answer_to(switch).seen for switch in Joy}
        if cause := explain_joystick(seen, self._interface):
            raise BenchFault(cause)
        return f"All {len(Joy)} switches work, at port 1F."

    def latency(self) -> str:
        delays_s = [answer.latency_s for answer in self._answers.values() if answer.latency_s]
        assert self._video.calibration is not None
        allowed_s = self._video.calibration.latency_s
        found = (
            f"From key to picture takes {_ms(median(delays_s))} "
            f"({_ms(min(delays_s))} to {_ms(max(delays_s))})"
        )
        if median(delays_s) > allowed_s + _KEY_TO_ULA_S:
            raise BenchFault(
                f"{found}, but the calibration allows the video {_ms(allowed_s)}, so old frames "
                "could be judged. Run `rig calibrate`, and check that this computer is not busy."
            )
        return f"{found}."

    def sound(self) -> str:
        audio = audio_of(self._adapter, self._wires, self._settings, self._opened)
        assert audio is not None
        return f"The input is quiet at rest, and {audio.check()}."

    def frames(self) -> str:
        model = self._settings.model
        self._adapter.check_frame_wire(model)
        snapshot, presses = frames_trial()
        # A key that is lost now and then is the `keys` check's to report.
        for _ in range(_FRAMES_TRIES):
            self._video.load(snapshot, placing=Placing.FIRST, presses=presses)
            frames = self._adapter.frames
            frames.wait_for(presses.end_frame + 1)
            border = self._video.look(self._clock.now_s()).screen.border
            frames.check()
            if border is Colour.GREEN:
                return "A program starts in step, and sees each key on its own frame."
        raise BenchFault(
            "The frame wire pulses, but a program does not see keys on their frames. Check that "
            "it is on /INT (edge connector, upper 13), with no capacitor on it, and that "
            "`machine` is right."
        )

    def _restarts(self, cold: bool = False) -> bool:
        start_s = usual_start_s(self._settings.loader, self._settings.startup, cold)
        if cold:
            restarts = self._meter.shows_restart(self._adapter.power_cycle, _POWER_OFF_S + start_s)
        else:
            restarts = self._meter.shows_restart(self._adapter.reset, start_s)
        self._adapter.wait_idle()
        return restarts


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms"


@dataclass(frozen=True)
class KeyAnswer(Generic[_K]):
    seen: frozenset[_K]
    latency_s: float | None
    """From asking for the key to the arrival of the first frame that showed any."""
    tries: int


class KeyTest(Generic[_K]):
    """Tests the keys or the joystick, and ignores the other. The test card must be running."""

    def __init__(self, keyboard: Keyboard, video: WiredVideo, clock: Clock, kind: type[_K]) -> None:
        self._kind: type[_K] = kind
        self._keyboard = keyboard
        self._video = video
        self._clock = clock

    def down_at_rest(self) -> frozenset[_K]:
        return self._look(self._clock.now_s())[1]

    def answer_to(self, key: _K) -> KeyAnswer[_K]:
        for tries, hold_ms in enumerate(_HOLDS_MS, start=1):
            answer = KeyAnswer(*self._press(key, hold_ms), tries)
            if answer.seen == {key}:
                break
        return answer

    def _press(self, key: _K, hold_ms: int) -> tuple[frozenset[_K], float | None]:
        asked_s = self._clock.now_s()
        over_s = self._keyboard.press([Stroke((key,), hold_ms, gap_ms=20)]) + _RELEASE_S
        sighting, down = self._look()
        while not down and sighting.shown_s < over_s + _GRACE_S:
            # Once it is overdue its latency need not be exact, so frames can be skipped.
            overdue = sighting.shown_s > asked_s + _PROMPT_S
            sighting, down = self._look(sighting.shown_s + hold_ms / 2000 if overdue else None)
        if not down:
            return down, None
        # The frame may have caught only one key of a pair that are shorted together.
        down |= self._look()[1]
        # A key that is slow to come up would be taken for the next one's answer.
        last, still_down = self._look(over_s)
        while still_down and last.shown_s < over_s + _GRACE_S:
            last, still_down = self._look()
        return down, sighting.frame.arrived_s - asked_s

    def _look(self, after_s: float | None = None) -> tuple[Sighting, frozenset[_K]]:
        deadline_s = self._clock.now_s() + _LONGEST_UNREADABLE_S
        while True:
            sighting = self._video.look(after_s)
            if (down := keys_down(sighting.screen)) is not None:
                return sighting, frozenset(key for key in down if isinstance(key, self._kind))
            if sighting.shown_s > deadline_s:
                raise BenchFault(
                    "The test card vanished while keys were pressed. Check the video cable, "
                    "and that no keyboard wire touches reset or a supply."
                )
