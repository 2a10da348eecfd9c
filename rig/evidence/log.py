"""Fills a run folder as the run goes. At every moment the folder is a valid account of it."""

import platform
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

from pydantic_core import to_jsonable_python

from rig.bench.bench import Bench, Sighting
from rig.bench.choice import BenchChoice
from rig.errors import BenchFault, RigError, UsageError
from rig.evidence.claiming import FolderClaim, cannot_write, claim_folder, slug
from rig.evidence.disk import Disk
from rig.evidence.film.recorder import FilmRecorder
from rig.evidence.folder import (
    EVENTS,
    FILM,
    JOURNAL,
    REPORT,
    RESULT,
    RUN,
    EventKind,
    LogEvent,
    Rate,
    RunFolder,
    RunRecord,
    StepMark,
)
from rig.evidence.html import write_report
from rig.evidence.pictures import PictureSaver
from rig.evidence.result import Cause, RunResult, cause_of, failure_line, load_line
from rig.evidence.settled import SettledScreen, Trace
from rig.hearing.sound import Sound
from rig.hearing.spectrogram import spectrogram
from rig.hearing.wav import wav_file
from rig.loading.loader import LoadReport
from rig.programs import presses_file
from rig.programs.program import Program
from rig.screen.screen import Screen, numbered_rows
from rig.spectrum.keys import Joystick, lacking_joystick
from rig.spectrum.presses import Presses
from rig.vision.calibrate.calibration import Calibration, calibration_file
from rig.vision.drawing import draw_screen
from rig.wires.boundary import Image
from rig.wording import count

_R = TypeVar("_R", bound=RunResult)
WriteReport: TypeAlias = Callable[[RunFolder, _R, RunRecord, Sequence[LogEvent]], None]

_UNFINISHED = "The run stopped before its end: the rig was killed, or is still running."
_VERSIONS_OF = ("spectrum-rig", "opencv-python-headless", "numpy", "pyserial", "skoolkit")
_UNFILMED: tuple[Cause, ...] = ("usage", "interrupted")
_JOURNAL_LINES = 200
"""The journal is written at each event, or after this many lines if that is sooner."""
_LAST_FRAMES = 4
_LAST_SCREENS = 80
_MOST_PICTURED = 200
_MOST_SOUND_S = 120
"""The most sound that a run keeps."""
_MOST_SHOWN = 2000
"""The page has the latest so many events. events.jsonl has them all."""


def describe_run(job: str, request: object, choice: BenchChoice) -> RunRecord:
    """The record of a run that starts now. `request` is a dataclass or a dict of its options."""
    return RunRecord(
        started=datetime.now().astimezone(),
        job=job,
        request=to_jsonable_python(request),
        choice=to_jsonable_python(choice),
        versions=_versions(),
    )


class EvidenceLog(Generic[_R]):
    """The evidence of one run of any kind. It writes nothing until `keep_in` gives it a folder."""

    def __init__(self, result: _R, run: RunRecord, report: WriteReport[_R] = write_report) -> None:
        self.result = result
        self.folder = RunFolder(Path())
        self.disk = Disk(None)
        self.pictures = PictureSaver(self.disk)
        self.film = FilmRecorder()
        self._run = run
        self._write_report = report
        self._claim: FolderClaim | None = None
        self._now_s: Callable[[], float] = lambda: 0.0
        self._journal: list[str] = []
        self._events: deque[LogEvent] = deque(maxlen=_MOST_SHOWN)
        self._logged = 0
        self._pictured = 0
        self._has_machine = False
        self._sound_s = 0.0
        self._programs: set[tuple[str, Presses]] = set()
        self._last: deque[Sighting] = deque(maxlen=_LAST_FRAMES)
        self._joystick: Joystick | None = None
        self._screens: deque[tuple[float, Screen]] = deque(maxlen=_LAST_SCREENS)
        self._calibration: Callable[[], Calibration | None] = lambda: None

    def keep_in(self, out: Path | None, name: str, require_folder: bool = True) -> None:
        """Claim `out`, or else a new folder for that name.

        If it cannot be written, that is raised; or without `require_folder`, the run goes on
        with no evidence and a note that says so.
        """
        try:
            self._open(claim_folder(out, name, (RESULT, RUN, REPORT, EVENTS, JOURNAL, FILM)))
        except RigError as error:
            if require_folder:
                raise
            self.add_note(f"No evidence was kept. {error}")

    @contextmanager
    def following(self, bench: Bench) -> Iterator[None]:
        """Record which bench it is, and all that passes on its wires meanwhile."""
        described = bench.description
        self._now_s, self._joystick = bench.clock.now_s, described.joystick
        self._calibration = lambda: bench.video.calibration
        self.update(hardware=described.hardware, simulated=described.simulated or None)
        self._describe(config=to_jsonable_python(described.settings))
        with bench.journal.listening(self._note_on_wires):
            try:
                yield
            finally:
                self.film.end()

    def update(self, **fields: object) -> None:
        """Change the result so far, and save it as that of a run that has not ended."""
        self.result = self.result.model_copy(update=fields)
        self._save(self.result.concluded("crash", _UNFINISHED))

    def add_note(self, note: str) -> None:
        """Tell the result's reader something that is no fault of the program, once."""
        if note not in self.result.notes:
            self.update(notes=(*self.result.notes, note))

    def unkept(self) -> "EvidenceLog[_R]":
        """A log that keeps nothing, for steps that are only being repeated."""
        return EvidenceLog(self.result, self._run)

    def keep_program(self, program: Program) -> None:
        """Keep a copy of a program that is about to be loaded, and of its presses."""
        if (program.sha256, program.presses) in self._programs:
            return
        self._programs.add((program.sha256, program.presses))
        number = len(self._programs)
        copy = self.folder.path / f"loaded{f'-{number}' if number > 1 else ''}{program.suffix}"
        self.disk.write(copy, program.file)
        known = {"sha256": program.sha256, "commit": program.commit}
        if program.presses:
            text = presses_file.presses_text(program.presses).encode()
            self.disk.write(copy.with_suffix(presses_file.SUFFIX), text)
            known["presses_sha256"] = presses_file.presses_sha256(program.presses)
        if number == 1:
            self._describe(program=program.name, snapshot=copy.name, **known)

    def loaded(self, program: Program, report: LoadReport) -> None:
        if self.result.load is None:
            self.update(load=report)
        self.note("load", load_line(program.name, self.result.bench, report))
        if presses := program.presses:
            keys = count(len(list(presses)), "key")
            self.note("keys", f"Pressing {keys} by frame, until frame {presses.end_frame}")
        notes = (*program.notes, lacking_joystick(program.snapshot.joystick, self._joystick))
        for note in filter(None, notes):
            self.add_note(note)

    def sighted(self, sighting: Sighting) -> None:
        """Hold on to a frame, in case it turns out to be among the last."""
        if self._last and self._last[-1].screen == sighting.screen:
            self._last.pop()
        self._last.append(sighting)
        if sighting.fault is None:
            self._screens.append((sighting.shown_s, sighting.screen))

    def last_screens(self, seconds: float) -> list[tuple[float, Screen]]:
        """The screens that were seen within so long of the last, each after its time."""
        return [each for each in self._screens if each[0] >= self._screens[-1][0] - seconds]

    @property
    def commit(self) -> str | None:
        return self._run.commit

    @property
    def last_said(self) -> str | None:
        return self._events[-1].text if self._events else None

    @property
    def has_frames(self) -> bool:
        return bool(self._last)

    def note(
        self,
        kind: EventKind,
        text: str,
        sighting: Sighting | None = None,
        pictures: Mapping[str, Image] = {},
        link: str | None = None,
        sound: Sound | None = None,
        step: StepMark | None = None,
        rate: Rate | None = None,
        expected_sound: Sound | None = None,
    ) -> None:
        """Add an event, with the frame that it concerns and any exact pictures, by caption.

        A sound gets a player and a spectrogram, while there is room for them. There is always room
        for one that is not the `expected_sound`, which gets them too.
        """
        self._sound_s += sound.seconds if sound else 0
        sounds = {"Heard": sound, "Expected": expected_sound} if sound and expected_sound else {}
        if sounds and self.disk.takes_evidence:
            pictures, sound = {name: spectrogram(each) for name, each in sounds.items()}, None
        elif sound and self.disk.takes_evidence and self._sound_s <= _MOST_SOUND_S:
            pictures = {"Spectrogram": spectrogram(sound)}
        else:
            sound, sounds = None, {}
        files = {caption: f"-{slug(caption)}.png" for caption in pictures}
        if sighting and (self._pictured < _MOST_PICTURED or kind == "failure"):
            # A comparison brings its own picture of what was seen.
            pictures = pictures or {"Read": draw_screen(sighting.screen)}
            files = {"Captured": ".jpg"} | {name: f"-{slug(name)}.png" for name in pictures}
            pictures = {"Captured": sighting.frame.image, **pictures}
        self._pictured += bool(files)
        event = LogEvent(
            time_s=round(self._now_s(), 3),
            kind=kind,
            text=text,
            screen=numbered_rows(sighting.screen) if sighting else None,
            pictures={
                caption: f"screens/{self._pictured:03}{end}" for caption, end in files.items()
            },
            sound=f"sounds/{self._pictured:03}.wav" if sound else None,
            sounds={name: f"sounds/{self._pictured:03}-{slug(name)}.wav" for name in sounds},
            link=link,
            step=step,
            rate=rate,
        )
        if sound and event.sound:
            self.disk.write(self.folder.path / event.sound, wav_file(sound))
        for caption, name in event.sounds.items():
            self.disk.write(self.folder.path / name, wav_file(sounds[caption]))
        for caption, name in event.pictures.items():
            self.pictures.save(self.folder.path / name, pictures[caption])
        self._add(event)

    def note_settled(
        self, step: StepMark, settled: SettledScreen, picture: Image, trace: Trace | None
    ) -> None:
        """Add the screen as it settled after a step, and a picture of it while there is room."""
        self._pictured += 1
        name = f"screens/{self._pictured:03}"
        pictures = {"Read": f"{name}-read.png"} if self._pictured <= _MOST_PICTURED else {}
        files = {"settled": f"{name}-settled.png", "trace": trace and f"{name}-trace.png"}
        self.disk.write(self.folder.path / f"{name}-settled.png", settled.png())
        if trace:
            self.disk.write(self.folder.path / f"{name}-trace.png", trace.png())
        for file in pictures.values():
            self.pictures.save(self.folder.path / file, picture)
        said = (
            f"The screen after step {step.number}."
            if step.number
            else f"The screen on {step.said}."
        )
        event = LogEvent(time_s=round(self._now_s(), 3), kind="screen", text=said, step=step)
        self._add(event.model_copy(update={**files, "pictures": pictures}))

    def keep_machine(self, text: str, z80_file: bytes) -> None:
        """Add the state of the machine at a failure, in words and as a file for a debugger."""
        name = f"failure-{self._logged + 1}.z80" if self._has_machine else "failure.z80"
        self._has_machine = True
        self.disk.write(self.folder.path / name, z80_file)
        self._add(LogEvent(time_s=round(self._now_s(), 3), kind="memory", text=text, snapshot=name))

    def flush_journal(self) -> None:
        lines, self._journal = self._journal, []
        if lines:
            self.disk.append(self.folder.path / JOURNAL, "".join(lines))

    def finish(self, error: BaseException | None = None, *, film_a_pass: bool = False) -> _R:
        """Give the verdict, write the report, and release the folder. `error` ended the run.

        Any error that is not the rig's, the bench's or an interruption is a test's failure.
        """
        if isinstance(error, BenchFault | UsageError | KeyboardInterrupt | SystemExit):
            result = self.result.concluded(*self._cause_of(error))
        else:
            failure = failure_line(error) if error else self.result.failure
            result = self.result.model_copy(update={"failure": failure}).concluded()
        try:
            # The verdict goes first: the rest is long, and may be what fills the disk.
            self._save(result)
            self._describe(events=self._logged)
            if result.verdict != "pass":
                self._keep_last_frames()
            self.flush_journal()
            self.pictures.finish()
            try:
                if film_a_pass if result.verdict == "pass" else result.cause not in _UNFILMED:
                    result = self._with_film(result)
            finally:  # Whoever interrupts a long film still gets the report.
                if self.disk.takes_evidence:
                    self._write_report(self.folder, result, self._run, self._events)
        except OSError as trouble:
            self.disk.fail(trouble)
        finally:
            self.film = FilmRecorder()  # Footage is large, and a log may be kept for long.
            self.disk.release()
            self.result = self._with_notes(result)
            if self.disk.failure:
                self._save(self.result)
            if self._claim:
                self._claim.release()
        return self.result

    def _with_film(self, result: _R) -> _R:
        """Make the film and keep it. If that fails, the result gets a note."""
        try:
            if self.disk.takes_evidence and (film := self.film.make()):
                self.disk.write(self.folder.path / FILM, film.model_dump_json().encode())
        except Exception as trouble:  # noqa: BLE001 - a film must never hide a verdict
            note = f"No film could be made. {failure_line(trouble)}"
            result = result.model_copy(update={"notes": (*result.notes, note)})
            self._save(result)
        return result

    def _cause_of(self, error: BaseException) -> tuple[Cause, str]:
        cause, message = cause_of(error)
        if cause == "crash" and self.disk.takes_evidence:
            details = self.folder.path / "crash.txt"
            self.disk.write(details, "".join(traceback.format_exception(error)).encode())
            message += f" The details are in {details}."
        return cause, message

    def _add(self, event: LogEvent) -> None:
        self._events.append(event)
        self._logged += 1
        self.disk.append(self.folder.path / EVENTS, event.model_dump_json(exclude_none=True) + "\n")
        self.flush_journal()

    def _open(self, claim: FolderClaim) -> None:
        disk, result = Disk(claim.path), self.result.model_copy(update={"folder": str(claim.path)})
        first = result.concluded("crash", _UNFINISHED).to_json() + "\n"
        if not disk.write_vital(claim.path / RESULT, first.encode()) and disk.failure:
            claim.release()
            raise cannot_write(claim.path, disk.failure)
        self._claim, self.folder, self.result = claim, RunFolder(claim.path), result
        self.disk, self.pictures = disk, PictureSaver(disk)
        self._describe()

    def _describe(self, **fields: object) -> None:
        self._run = self._run.model_copy(update=fields)
        self.disk.write(self.folder.path / RUN, self._run.model_dump_json(indent=1).encode())

    def _keep_last_frames(self) -> None:
        for back, sighting in enumerate(reversed(self._last)):
            self.pictures.save(self.folder.last_frame(back), sighting.frame.image)
        if self._last and (calibration := self._calibration()):
            self.disk.write(self.folder.path / "calibration.json", calibration_file(calibration))

    def _note_on_wires(self, time_s: float, channel: str, text: str) -> None:
        self._journal.append(f"{time_s:10.4f} {channel:<8} {text}\n")
        if len(self._journal) >= _JOURNAL_LINES:
            self.flush_journal()

    def _save(self, result: _R) -> None:
        text = self._with_notes(result).to_json() + "\n"
        self.disk.write_vital(self.folder.path / RESULT, text.encode())

    def _with_notes(self, result: _R) -> _R:
        if self.disk.failure is None:
            return result
        note = f"The run folder is incomplete: {self.disk.failure.strerror}."
        return result.model_copy(update={"notes": tuple(dict.fromkeys((*result.notes, note)))})


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _VERSIONS_OF:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
