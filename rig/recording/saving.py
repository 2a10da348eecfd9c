"""Writes a recording as a case of a suite or as a pytest test, and replaces no one else's file."""

import ast
import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, filterfalse
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from rig.errors import UsageError, write_error
from rig.evidence.claiming import new_folder, slug
from rig.programs.presses_file import SUFFIX, presses_text
from rig.recording.checks import RecordedCheck, TextCheck
from rig.recording.recording import RecordedPlay
from rig.recording.scheduling import steps_of
from rig.screen.bitmap import UNREAD
from rig.screen.font import PROPORTIONAL, Font
from rig.screen.screen import Screen
from rig.spectrum.cells import CELL, HEIGHT, WIDTH
from rig.suites.adding import add_case, check_suite, named_from
from rig.suites.scripts import ScriptEntry
from rig.suites.suite import LIMIT_BYTES
from rig.testing.files import Files
from rig.testing.step import Step
from rig.testing.steps.frames import RequireModel
from rig.testing.steps.watching import UseFont
from rig.userfiles import from_arguments, read_text, write_file
from rig.userfiles.files import encode_like
from rig.userfiles.pictures import OPAQUE, write_png
from rig.vision.drawing import draw_screen

Revise: TypeAlias = Callable[[ScriptEntry], ScriptEntry]
"""Returns the case that is to be saved. It is called once the case's files are written."""

_PYTHON, _SUITES = ".py", (".yaml", ".yml")
_LINE_LENGTH = 88
_LONGEST_OFFERED = 50
"""A test's name is cut at 60 characters, and any number after the name must survive that."""


@dataclass(frozen=True)
class RecordedProgram:
    """The program that is recorded."""

    case: ScriptEntry
    """A case that only loads it. Its files are named from the current folder."""
    files: Files
    found_fonts: tuple[Font, ...] = ()
    """The program's own fonts, which are saved with any case that checks text."""

    @property
    def path(self) -> Path:
        return Path(self.case.program_name())


class CaseFile:
    """A suite or a file of pytest tests, to which cases are added. The last can be taken back."""

    def __init__(self, path: Path, program: RecordedProgram) -> None:
        """Raises UsageError if cases could not be added to it."""
        if path.suffix.lower() not in (_PYTHON, *_SUITES):
            raise UsageError(f"Cannot tell what {path} is to be. End its name in .yaml or .py.")
        self.path = path
        self.program = program
        self._is_python = path.suffix.lower() == _PYTHON
        self._before: bytes | None = None
        self._written: dict[Path, bytes] = {}
        """What the last case left in each file that it wrote, this one included."""
        self._names()
        nearest = next(folder for folder in path.resolve().parents if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UsageError(f"Cannot write in {nearest}, so nothing could be saved as {path}.")

    def free_name(self, name: str) -> str:
        """That name, with a number after it if a case has it already."""
        taken = self._names()
        names = (f"{name} {number}" if number > 1 else name for number in count(1))
        return next(each for each in names if self._key_of(each) not in taken)

    def command_for(self, name: str) -> str:
        """The command that runs one of its cases."""
        if self._is_python:
            return shlex.join(["pytest", f"{self.path}::{_function_name(name)}"])
        return shlex.join(["rig", "regress", str(self.path), "-k", name])

    def add(self, name: str, recording: RecordedPlay, revise: Revise = lambda c: c) -> ScriptEntry:
        """Add a recording, with its files in a new folder, and return it as a case."""
        if self._key_of(name) in self._names():
            raise UsageError(f"{self.path} has a case of that name already. Give another.")
        try:
            folder = new_folder(self.path.parent, slug(name))
        except OSError as error:
            raise write_error(error, f"Cannot write by {self.path}: {error.strerror}.") from None
        try:
            case = revise(self._write_files(name, recording, folder))
            before = self.path.read_bytes() if self.path.exists() else None
            if self._is_python:
                self._add_test(case, before)
            else:
                add_case(self.path, case)
        except BaseException:
            _remove(list(folder.iterdir()))
            raise
        finally:
            with suppress(OSError):
                folder.rmdir()  # If it is empty.
        files = [self.path, *folder.glob("*")]
        self._before, self._written = before, {path: path.read_bytes() for path in files}
        return case

    def take_back(self) -> None:
        """Remove the case that was added last, unless anyone has changed its files since."""
        written, self._written = self._written, {}
        if not written or any(not p.is_file() or p.read_bytes() != b for p, b in written.items()):
            return
        if self._before is None:
            self.path.resolve().unlink()
        else:
            write_file(self.path, self._before)
        _remove(written.keys() - {self.path})

    def _names(self) -> set[str]:
        if not self._is_python:
            suite = check_suite(self.path)
            return {case.name for case in suite.listed(self.path.parent)} if suite else set()
        text = read_text(self.path, LIMIT_BYTES) if self.path.exists() else ""
        try:
            ast.parse(text)
        except SyntaxError as error:
            raise UsageError(f"{self.path}:{error.lineno}: {error.msg}. Mend it first.") from None
        return set(re.findall(r"\w+", text))

    def _key_of(self, name: str) -> str:
        return _function_name(name) if self._is_python else name

    def _write_files(self, name: str, recording: RecordedPlay, folder: Path) -> ScriptEntry:
        case = self.program.case.with_files(lambda file: named_from(self.path.parent, file))
        fields: dict[str, Any] = {"name": name, "settle_s": 0}
        presses, files = recording.presses(), dict[RecordedCheck, str]()
        for number, check in enumerate(sorted(recording.checks.values(), key=lambda c: c.frame), 1):
            path = folder / f"{check.kind}-{number}{check.suffix}"
            check.write(path)
            files[check] = f"{folder.name}/{path.name}"
        if self.program.found_fonts and any(isinstance(check, TextCheck) for check in files):
            fonts = enumerate(self.program.found_fonts, 1)
            fields["fonts"] = [_saved_font(font, number, folder) for number, font in fonts]
        if presses and not recording.is_timed:
            write_file(folder / f"keys{SUFFIX}", presses_text(presses).encode())
            fields["presses"] = f"{folder.name}/keys{SUFFIX}"
        timed_frame_s = recording.model.frame_s if recording.is_timed else None
        steps = steps_of(presses, files, timed_frame_s)
        # A rehearsal may show that the checks hold on the other model too.
        fields["steps"] = [RequireModel.like(recording.model), *steps] if files else steps
        return from_arguments(ScriptEntry, case.written() | fields)

    def _add_test(self, case: ScriptEntry, before: bytes | None) -> None:
        test = "\n".join(_test_lines(case)) + "\n"
        if before is None:
            write_file(self.path, test.encode())
            return
        text = read_text(self.path, LIMIT_BYTES)
        gap = "\n" * max(3 - len(text) + len(text.rstrip("\n")), 0) if text else ""
        write_file(self.path, encode_like(before, text + gap + test))


class Saver:
    """Keeps a recording safe: in the output once it is saved, and until then in a draft beside it.

    `on_kept` is given each draft that is left for good.
    """

    def __init__(self, output: CaseFile, on_kept: Callable[[Path], None]) -> None:
        self.output = output
        self._on_kept = on_kept
        self._draft: CaseFile | None = None
        self._saved_as: str | None = None
        self._kept_edits: int | None = None
        """The recording's count of edits, when it was last written to either."""

    def name_to_offer(self) -> str:
        plain = " ".join(f"Plays {self.output.program.path.stem}"[:_LONGEST_OFFERED].split())
        return self._saved_as or self.output.free_name(plain)

    def save(self, name: str, recording: RecordedPlay, revise: Revise) -> ScriptEntry:
        """Add it to the output. Under the same name as before, it replaces that case."""
        if name == self._saved_as:
            self._kept_edits = None
            self.output.take_back()
        case = self.output.add(name, recording, revise)
        self._saved_as = name
        self._replace_draft(None, recording)
        return case

    def keep(self, recording: RecordedPlay) -> None:
        """Write a draft, unless the recording is in a file as it is."""
        if recording.edits == self._kept_edits:
            return
        draft = None
        if not recording.is_empty:
            path = self.output.path
            paths = (path.with_name(f"unsaved-{number}-{path.name}") for number in count(1))
            draft = CaseFile(next(filterfalse(os.path.lexists, paths)), self.output.program)
            draft.add(draft.path.stem, recording)
        self._replace_draft(draft, recording)

    def close_recording(self, recording: RecordedPlay) -> Path | None:
        """Stop keeping a recording, and return the file of its draft if it has not been saved."""
        self.keep(recording)
        draft, self._draft, self._saved_as, self._kept_edits = self._draft, None, None, None
        if draft:
            self._on_kept(draft.path)
        return draft.path if draft else None

    def _replace_draft(self, draft: CaseFile | None, recording: RecordedPlay) -> None:
        earlier, self._draft, self._kept_edits = self._draft, draft, recording.edits
        if earlier:
            earlier.take_back()


def write_sprite(folder: Path, name: str, screen: Screen, box: tuple[slice, slice]) -> Path:
    """Cut some lines and columns out of a screen, as a new PNG that `find_sprite` finds there."""
    path = folder / f"{slug(name.removesuffix('.png'))}.png"
    if box[0].stop > HEIGHT or box[1].stop > WIDTH:
        raise UsageError(f"The box must be within the {WIDTH} x {HEIGHT} pixels of the paper.")
    if os.path.lexists(path):
        raise UsageError(f"There is a file {path} already. Give the sprite another name.")
    pixels = screen.pixels[box]
    if len(np.unique(pixels[pixels != UNREAD])) < 2:
        raise UsageError("That box is all one colour. Draw it round a shape, with some paper too.")
    opacity = (pixels != UNREAD) * np.uint8(OPAQUE)
    write_png(path, np.dstack([draw_screen(screen)[box], opacity]), {})
    try:
        if not screen.find_sprite(path):
            raise UsageError("What is in that box cannot be found again. Draw it round one shape.")
    except UsageError:
        path.unlink()
        raise
    return path


def _remove(files: Iterable[Path]) -> None:
    """Delete files, and any folder that this leaves empty."""
    for file in files:
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()


def _function_name(name: str) -> str:
    return f"test_{slug(name).replace('-', '_').removeprefix('test_')}"


def _test_lines(case: ScriptEntry) -> Iterator[str]:
    """A test that needs no imports, so that it can go at the end of any file."""
    yield f"def {_function_name(case.name or '')}(bench, request):"
    yield "    here = request.path.parent"
    for step in case.calls():
        arguments = list(_arguments(step))
        if len(line := f"    bench.{step.name}({', '.join(arguments)})") <= _LINE_LENGTH:
            yield line
        else:
            yield from (f"    bench.{step.name}(", *(f"        {a}," for a in arguments), "    )")


def _arguments(step: Step[Any]) -> Iterator[str]:
    given = step.model_dump(mode="json", exclude_defaults=True)
    for number, (name, value) in enumerate(given.items()):
        source = f"here / {_source(value)}" if name in step.file_arguments() else _source(value)
        if isinstance(value, list) and len(f"        {name}={source},") > _LINE_LENGTH:
            source = "\n".join(["[", *(f"            {_source(v)}," for v in value), "        ]"])
        yield f"{name}={source}" if number else source


def _source(value: object) -> str:
    """A value as Python, in plain ASCII."""
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{_source(k)}: {_source(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    # Python would take the two halves in which JSON writes a rare character for two characters.
    return json.dumps(value) if isinstance(value, str) and value.isascii() else ascii(value)


def _saved_font(font: Font, number: int, folder: Path) -> UseFont:
    name = f"font{'' if number == 1 else f'-{number}'}{font.suffix}"
    write_file(folder / name, font.data)
    width = CELL if font.width == PROPORTIONAL else font.width
    return UseFont(file=f"{folder.name}/{name}", width=width)
