"""Runs pyz80 and reports what its files leave out: where each ORG put the bytes that follow it.

pyz80 does all its work while it is being imported, so it needs a process of its own. Usage:
    python _pyz80_child.py REPORT.json PYZ80-ARGUMENTS...
"""

import importlib
import json
import sys
from pathlib import Path
from types import FrameType
from typing import Any

_PAGE_BYTES = 0x4000
origins: list[tuple[int, int]] = []
"""For each ORG of the last pass: how far into pyz80's memory it stands, and its address."""


def _watch_org(pyz80: dict[str, Any]) -> None:
    plain_org = pyz80["op_ORG"]

    def org(assembly_pass: int, arguments: str) -> int:
        size: int = plain_org(assembly_pass, arguments)
        if assembly_pass == 2:
            place = pyz80["dumppage"] * _PAGE_BYTES + pyz80["dumporigin"]
            origins.append((place + pyz80["dumpspace_pending"], pyz80["origin"]))
        return size

    pyz80["op_ORG"] = org


def _await_first_pass(frame: FrameType, _event: str, _argument: object) -> None:
    # The only moment at which pyz80's functions exist and have not yet been used.
    if frame.f_code.co_name == "assembler_pass":
        sys.setprofile(None)
        _watch_org(frame.f_globals)


def main() -> None:
    report = Path(sys.argv.pop(1))
    sys.setprofile(_await_first_pass)
    pyz80 = importlib.import_module("pyz80.pyz80")
    start = pyz80.firstpage * _PAGE_BYTES + pyz80.firstpageoffset
    # DUMP says outright where bytes go, counting its pages from 4000; ORG then only sets labels.
    starts = [(start, start + _PAGE_BYTES)] + ([] if pyz80.dumpused else origins)
    symbols = {name.lower(): value for name, value in pyz80.symboltable.items() if "@" not in name}
    report.write_text(
        json.dumps(
            {"starts": [(at - start, address) for at, address in starts], "symbols": symbols}
        )
    )


if __name__ == "__main__":
    main()
