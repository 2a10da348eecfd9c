"""Runs the assembler that a user's config names, and reads whatever it writes."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.assemble import Assembly, parse_number, snapshot_of
from rig.programs.assembler.statements import LIMIT_BYTES
from rig.programs.formats import read_snapshot
from rig.programs.formats.decoding import Unusable
from rig.programs.formats.sna import SIZES as SNA_SIZES
from rig.programs.formats.tapes import read_tape, tape_format
from rig.programs.symbols import LIMIT_BYTES as SYMBOLS_LIMIT_BYTES
from rig.programs.symbols import Symbols, bank_and_address, symbols_in, value_of
from rig.spectrum.snapshot import Segment, Snapshot
from rig.spectrum.tape import FileKind, files_on
from rig.userfiles import nearest, path_beside, portable_path, read_bytes, read_text
from rig.userfiles.files import decode_text

KNOWN = ("sjasmplus", "pasmonext", "pasmo")
"""The assemblers whose options the rig knows."""
PLACEHOLDERS = ("{source}", "{output}")
DEADLINE_S = 60
_MOST_FILES = 1000
_MOST_FOLDERS = 16
"""How many folders a source may save into, and how far above its own they may be."""
_LONGEST_COMPLAINT = 300
_USR = re.compile(rb"\xc0[0-9]+\x0e\0\0(..)\0", re.DOTALL)
"""How pasmo's loader calls what END names: the keyword, the digits, and then their value."""
_PASMOS_FORMATS = ("--sna", "--tap", "--tapbas", "--tzx", "--tzxbas", "--bin")
_OTHER_FORMATS = {"a +3DOS file": rb"PLUS3DOS", "Intel HEX": rb":[0-9A-F]{10}", "a .nex": b"NextV1"}
_STATEMENT = r"(?im)(?:^[\w.@]*|:)[ \t]*(?<![\w.])\.?"
_ORG = re.compile(_STATEMENT + r"org[ \t]+([^:\n]*)")
_END = re.compile(r"(?im)(?:^|(?:^[\w.@]*[ \t]|:)[ \t]*\.?)end[ \t]+([^\s:]+)[ \t]*$")
_INCLUDE = re.compile(_STATEMENT + r"include[ \t]*(?:\"([^\"\n]+)|['<]([^'>\n]+)|[ \t](\S+))")
_ABSOLUTE_OUTPUT = re.compile(r"(?i)[\"'](/[^\"'\n]{1,500}\.(?:sna|tap))[\"']")
_NO_FOLDER = re.compile(r"(?im)opening file.*?: (/.+?)\s*$")
_USE_ANOTHER_FORMAT = "Have it write a .sna or a .tap: SAVESNA in sjasmplus, --tapbas in pasmo."


class Assembled(NamedTuple):
    content: Snapshot | bytes
    """A snapshot, or the file of a tape that is still to be loaded."""
    symbols: Symbols


def known_assembler(program: str) -> str | None:
    """Which of KNOWN a program is, by a name such as `sjasmplus` or `~/bin/pasmo-0.5.5`."""
    name = re.fullmatch(rf"({'|'.join(KNOWN)})[-_.0-9]*(?:exe)?", Path(program).name.lower())
    return name[1] if name else None


def assemble_externally(
    source: Path,
    assembler: Sequence[str],
    defines: Mapping[str, int] | None = None,
    deadline_s: float = DEADLINE_S,
) -> Assembled:
    """Run an assembler: one of KNOWN with any options, or a list that holds the PLACEHOLDERS."""
    if not source.is_file():
        raise UsageError(f"There is no file {source}. Check the path.")
    text = _SourceText.of(source)
    elsewhere = {path: _changed_ns(path) for path in map(Path, _ABSOLUTE_OUTPUT.findall(text.code))}
    with tempfile.TemporaryDirectory() as folder:
        job = _Job(assembler, source, text, Path(folder).resolve())
        job.run(text.spelt(defines or {}), deadline_s)
        written = [path for path, before_ns in elsewhere.items() if _changed_ns(path) != before_ns]
        symbols = job.symbols()
        return Assembled(job.program(written, symbols), symbols)


def _changed_ns(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None


@dataclass(frozen=True)
class _SourceText:
    """A source and the files that it includes, with no comments, as far as they can be found."""

    source: Path
    code: str
    is_whole: bool

    @classmethod
    def of(cls, source: Path) -> "_SourceText":
        files, texts, is_whole = [source.resolve()], list[str](), True
        for file in files:
            if len(texts) == _MOST_FILES or sum(map(len, texts)) > LIMIT_BYTES:
                return cls(source, "\n".join(texts), is_whole=False)
            texts.append(re.sub(r";.*", "", decode_text(read_bytes(file, LIMIT_BYTES))))
            for names in _INCLUDE.findall(texts[-1]):
                paths = (portable_path(each.parent, "".join(names)) for each in (file, source))
                found = next((path.resolve() for path in paths if _changed_ns(path)), None)
                is_whole &= found is not None
                if found and found not in files:
                    files.append(found)
        return cls(source, "\n".join(texts), is_whole)

    def spelt(self, defines: Mapping[str, int]) -> dict[str, int]:
        """Build options in the source's own case. One that it never mentions is refused."""
        words, spelt = set(re.findall(r"\w+", self.code)), {}
        for name, value in defines.items():
            alike = sorted(word for word in words if word.lower() == name.lower())
            if not alike and self.is_whole:
                raise no_such_option(self.source, name, words)
            spelt[name if name in alike or not alike else alike[0]] = value
        return spelt

    def origin(self) -> int:
        """The address of bare code, from the single ORG."""
        origins = _ORG.findall(self.code)
        if len(origins) != 1 or (address := parse_number(origins[0])) is None:
            raise UsageError(
                f"The assembler wrote bare code, and {self.source} has no single ORG with a plain "
                f"number to say where it goes.\n{_USE_ANOTHER_FORMAT}"
            )
        return address

    def end(self, symbols: Symbols) -> int | None:
        """The address that END names, if it names one."""
        if (end := _END.search(self.code)) is None:
            return None
        if (value := value_of(end[1], symbols)) is not None:
            return bank_and_address(value)[1]
        if (address := parse_number(end[1])) is not None:
            return address
        labels_the_first_byte = rf"(?i:org)[ \t].*\s*{re.escape(end[1])}\b"
        if len(_ORG.findall(self.code)) == 1 and re.search(labels_the_first_byte, self.code):
            return None
        raise UsageError(
            f"What the assembler wrote does not say where the END label of {self.source} is.\n"
            f"{_USE_ANOTHER_FORMAT}"
        )


def no_such_option(source: Path, name: str, names: Iterable[str]) -> UsageError:
    guess = nearest(name, list(names))
    cure = f"Did you mean {guess.upper()}?" if guess else "Check its spelling."
    return UsageError(f"{source} has no option {name}. {cure}")


class _Job:
    """One run of an assembler, which writes into a scratch folder."""

    def __init__(
        self, assembler: Sequence[str], source: Path, text: _SourceText, scratch: Path
    ) -> None:
        self._name, *self._options = assembler
        self._kind = known_assembler(self._name)
        self._is_a_whole_list = any("{source}" in word for word in self._options)
        self._source, self._text = source, text
        self._outputs = scratch / "out"
        # Deep enough for a source that saves to `../build`.
        self._folder = self._outputs.joinpath(*["_"] * _MOST_FOLDERS)
        self._output = self._folder / "program.sna"
        self._labels, self._banks = scratch / "labels.sym", scratch / "labels.sld"
        self._bare = scratch / "bare.bin"

    def run(self, defines: Mapping[str, int], deadline_s: float) -> None:
        command, began_s = [self._executable(), *self._arguments(defines)], time.monotonic()
        self._folder.mkdir(parents=True)
        for _ in range(_MOST_FOLDERS):
            try:
                status, said = _run(command, self._source, began_s + deadline_s - time.monotonic())
            except subprocess.TimeoutExpired:
                raise UsageError(
                    f"{self._name} took over {deadline_s:g} s on {self._source}."
                ) from None
            except OSError as error:
                raise UsageError(
                    f"Cannot run the assembler {self._name}: {error.strerror}."
                ) from None
            if not status:
                return
            if not self._make_folders(said):
                break
        complaint = _complaint(said.replace(f"{self._folder}/", "")) or f"exit status {status}"
        raise UsageError(f"{self._name} could not assemble {self._source}:\n{complaint}")

    def _executable(self) -> str:
        name = self._name
        if not (found := shutil.which(path_beside(Path(), name) if name[:1] == "~" else name)):
            raise UsageError(
                f"Cannot find the assembler {name}. Install it, or give its whole path."
            )
        return str(Path(found).absolute())

    def _arguments(self, defines: Mapping[str, int]) -> list[str]:
        words = self._options
        if not self._is_a_whole_list:
            words = self._usual_words()
        if self._kind == "sjasmplus":
            options = [f"-D{name}={value}" for name, value in defines.items()]
            words = [*options, f"--sym={self._labels}", f"--sld={self._banks}", *words]
        elif self._kind:
            options = [word for each in defines.items() for word in ("--equ", _for_pasmo(*each))]
            labels = [str(self._labels)] if tuple(words[-2:]) == PLACEHOLDERS else []
            # A tape would otherwise be named after the scratch folder, and show that as it loads.
            words = ["--name", "program", *options, *words, *labels]
        elif defines:
            raise UsageError(
                f"The rig does not know how to give {self._name} build options. "
                "Put them in the config's `assembler`."
            )
        # Before version 1.21, sjasmplus put the prefix before a file's name with nothing between.
        words = [
            word.replace("--outprefix={output}", f"--outprefix={self._folder}/") for word in words
        ]
        paths = dict(zip(PLACEHOLDERS, (self._source.absolute(), self._output), strict=True))
        return [re.sub("{source}|{output}", lambda m: str(paths[m[0]]), word) for word in words]

    def _usual_words(self) -> list[str]:
        if self._kind == "sjasmplus":
            return ["--outprefix={output}", f"--raw={self._bare}", *self._options, "{source}"]
        # Of pasmo's formats, only this says both where the code goes and where it starts.
        return ["--tapbas", *self._options, *PLACEHOLDERS]

    def _make_folders(self, said: str) -> bool:
        """Make the folders that sjasmplus lacked to save its files in. Say if there were any."""
        lacking = {
            folder
            for name in _NO_FOLDER.findall(said)
            for folder in Path(name).parents
            if folder.resolve().is_relative_to(self._outputs) and _changed_ns(folder) is None
        }
        try:
            for folder in sorted(lacking):
                folder.mkdir(exist_ok=True)
        except OSError:
            return False
        return bool(lacking)

    def symbols(self) -> Symbols:
        symbols: dict[str, int] = {}
        for path in filter(Path.exists, (self._labels, self._banks)):
            symbols |= symbols_in(read_text(path, SYMBOLS_LIMIT_BYTES), path)
        return symbols

    def program(self, elsewhere: Iterable[Path], symbols: Symbols) -> Snapshot | bytes:
        """The snapshot that was written, or else the tape, or else the bare code."""
        paths = [*filter(Path.is_file, sorted(self._outputs.rglob("*"))), *elsewhere]
        files = {path: data for path in paths if (data := read_bytes(path, LIMIT_BYTES))}
        programs = {path: data for path, data in files.items() if path.suffix.lower() != ".bin"}
        if snapshots := [path for path, data in programs.items() if len(data) in SNA_SIZES]:
            return read_snapshot(self._the_one(snapshots, files))
        if tapes := [path for path, data in programs.items() if tape_format(data, path.suffix)]:
            return self._from_tape(files[self._the_one(tapes, files)], symbols)
        code = self._bare_code(files)
        segments = (Segment(self._text.origin(), code),)
        return snapshot_of(Assembly(segments, symbols, end=self._text.end(symbols)))

    def _the_one(self, paths: Sequence[Path], files: Mapping[Path, bytes]) -> Path:
        if len({files[path] for path in paths}) > 1:
            raise UsageError(
                f"{self._name} wrote {paths[0].name} and {paths[1].name} for {self._source}. "
                "Build it yourself, and load the one that is to be tested."
            )
        return paths[0]

    def _from_tape(self, tape: bytes, symbols: Symbols) -> Snapshot | bytes:
        """A tape as it is, unless it would start nothing, or it was only the rig that chose it."""
        try:
            files = list(files_on(read_tape(tape, tape_format(tape, ".tap") or "tap")))
        except Unusable:
            return tape
        basic = b"".join(file.data for file in files if file.kind == FileKind.PROGRAM)
        segments = tuple(Segment(f.start, f.data) for f in files if f.kind == FileKind.CODE)
        if not segments or (basic and self._kind not in ("pasmo", "pasmonext")):
            return tape
        if (call := _USR.search(basic)) is None:
            return snapshot_of(Assembly(segments, symbols, end=self._text.end(symbols)))
        if self._is_a_whole_list or any(word in _PASMOS_FORMATS for word in self._options):
            return tape
        return snapshot_of(Assembly(segments, symbols, end=int.from_bytes(call[1], "little")))

    def _bare_code(self, files: Mapping[Path, bytes]) -> bytes:
        for name, signature in _OTHER_FORMATS.items():
            if any(re.match(signature, data) for data in files.values()):
                raise UsageError(f"{self._name} wrote {name}. {_USE_ANOTHER_FORMAT}")
        if self._bare.exists() and (code := read_bytes(self._bare, LIMIT_BYTES)):
            return code
        if not files:
            raise UsageError(
                f"{self._name} wrote nothing for {self._source}. {_USE_ANOTHER_FORMAT} "
                "In a list, check where {output} stands."
            )
        return files.get(self._output) or files[self._the_one([*files], files)]


def _for_pasmo(name: str, value: int) -> str:
    if not -0x8000 <= value <= 0xFFFF:
        raise UsageError(f"pasmo's numbers have 16 bits, so {name} cannot be {value}.")
    return f"{name}={value & 0xFFFF}"


def _run(command: Sequence[str], source: Path, timeout_s: float) -> tuple[int, str]:
    """Give a command's exit status, and what it printed."""
    # Output goes to a file, because a killed script's children could hold a pipe open.
    with tempfile.TemporaryFile() as log:
        status = subprocess.run(
            command,
            cwd=source.parent,  # Where pasmo looks for included files.
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            timeout=timeout_s,
        ).returncode
        log.seek(0)
        return status, decode_text(log.read(LIMIT_BYTES))


def _complaint(output: str) -> str:
    """The assembler's output from its first error on, as one line."""
    error = re.search(r"^.*\berror\b", output, re.IGNORECASE | re.MULTILINE)
    return " ".join(output[error.start() if error else 0 :].split())[:_LONGEST_COMPLAINT]
