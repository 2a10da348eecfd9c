"""Runs pyz80, and reports what its own files and messages leave out.

pyz80 does all its work while it is being imported, so it needs a process of its own. Usage:
    python _pyz80_child.py REPORT.json PYZ80-ARGUMENTS...
The report holds either `complaint`, or `starts`, `symbols` and `words`.

The parent reads each source, because importing the rig's reader here would double the time taken.
This prints a NUL and the file's name, and gets a line of JSON with its `text` or an `error`.
"""

import importlib
import io
import json
import os
import re
import sys
from pathlib import Path
from types import FrameType
from typing import IO, Any, NoReturn

_PAGE_BYTES = 0x4000


class Hooks:
    """Stands in for some of pyz80's functions, in its module's own namespace."""

    def __init__(self, report: Path) -> None:
        self.report = report
        self.pyz80: dict[str, Any] = {}
        self.plain: dict[str, Any] = {}
        """A copy of that namespace from before the hooks went in."""
        self.origins: list[tuple[int, int]] = []
        """For each ORG of the last pass: how far into pyz80's memory it stands, and its address."""
        self.words: set[str] = set()
        self.macro_uses: list[str] = []

    def await_first_pass(self, frame: FrameType, _event: str, _argument: object) -> None:
        # Only now are pyz80's functions all defined, and none of them called yet.
        if frame.f_code.co_name == "assembler_pass":
            sys.setprofile(None)
            self.pyz80, self.plain = frame.f_globals, dict(frame.f_globals)
            self.pyz80.update(
                op_ORG=self.org,
                op_HandleMacro=self.use_macro,
                open=self.open,
                fatal=self.complain,
                warning=self.complain,
            )

    def org(self, assembly_pass: int, arguments: str) -> int:
        size: int = self.plain["op_ORG"](assembly_pass, arguments)
        if assembly_pass == 2:
            place = self.pyz80["dumppage"] * _PAGE_BYTES + self.pyz80["dumporigin"]
            self.origins.append((place + self.pyz80["dumpspace_pending"], self.pyz80["origin"]))
        return size

    def use_macro(self, assembly_pass: int, arguments: str) -> int:
        """Expand a macro, noting where it is used: inside one, pyz80 knows no file or line."""
        self.macro_uses.append(self.pyz80["global_currentfile"])
        size: int = self.plain["op_HandleMacro"](assembly_pass, arguments)
        self.macro_uses.pop()
        return size

    def open(self, name: str, mode: str, **_options: str) -> IO[Any]:
        if mode != "r":
            return Path(name).open(mode)
        text = self._read_source(name)
        self.words.update(re.findall(r"\w+", text.lower()))
        return io.StringIO(text)

    def _read_source(self, name: str) -> str:
        print(f"\n\0{json.dumps(name)}", flush=True)
        reply = json.loads(input())
        if "error" in reply:
            self.stop(self._way_in(), reply["error"])
        return str(reply["text"])

    def _way_in(self) -> str:
        """The line that used the macro, or included the file, that is being read."""
        includes = [place for _, place in reversed(self.pyz80["include_stack"])]
        return str([*self.macro_uses, *includes, ""][0])

    def complain(self, message: str) -> NoReturn:
        # pyz80 gives this message for any exception at all.
        if message.startswith("Opcode not recognised"):
            word = self.pyz80["inst"]
            if isinstance(sys.exception(), RecursionError):
                self.stop(self._way_in(), "A file or a macro includes itself")
            if f"op_{word}" in self.pyz80:
                message = f"Cannot make sense of what follows {word}"
            else:
                message = f"There is no instruction {word}"
        place = [*self.macro_uses, self.pyz80["global_currentfile"]][0]
        self.stop(place, message, self.pyz80["global_currentline"])

    def stop(self, place: str, message: str, line: str = "") -> NoReturn:
        self.report.write_text(json.dumps({"complaint": [place, message, line]}))
        os._exit(0)  # pyz80 would catch SystemExit, and complain of that.

    def check_blocks_closed(self) -> None:
        if open_ifs := self.pyz80["ifstack"]:
            self.stop(open_ifs[0][0], "This IF has no ENDIF")
        if open_loops := self.pyz80["forstack"]:
            self.stop(open_loops[0][1], "This EQU FOR has no NEXT")


def main() -> None:
    hooks = Hooks(Path(sys.argv.pop(1)))
    sys.setprofile(hooks.await_first_pass)
    try:
        pyz80 = importlib.import_module("pyz80.pyz80")
    except SystemExit:
        if hooks.pyz80:
            hooks.check_blocks_closed()
        raise
    start = pyz80.firstpage * _PAGE_BYTES + pyz80.firstpageoffset
    # DUMP says outright where bytes go, counting its pages from 4000; ORG then only sets labels.
    starts = [(start, start + _PAGE_BYTES)] + ([] if pyz80.dumpused else hooks.origins)
    symbols = {name.lower(): value for name, value in pyz80.symboltable.items() if "@" not in name}
    report = {
        "starts": [(at - start, address) for at, address in starts],
        "symbols": symbols,
        "words": sorted(hooks.words),
    }
    hooks.report.write_text(json.dumps(report))


if __name__ == "__main__":
    main()
