"""Adds a case to a suite file, and leaves all that the user wrote there as it was."""

import os
import re
from pathlib import Path
from typing import cast

import yaml

from rig.errors import UsageError
from rig.suites.entry import Entry
from rig.suites.suite import FORMAT, LIMIT_BYTES, Suite, parse_suite, read_suite
from rig.userfiles import read_text, write_file
from rig.userfiles.files import encode_like

_FORMAT_1 = re.compile(r"""^(["']?format["']?\s*:\s*["']?)1\b""", re.IGNORECASE | re.MULTILINE)


def check_suite(path: Path) -> Suite | None:
    """Read a suite. None if the file does not exist, or is empty."""
    return read_suite(path) if path.exists() and read_text(path, LIMIT_BYTES).strip() else None


def add_case(path: Path, entry: Entry) -> bool:
    """Add a case, unless the suite has it already, and say whether it was added.

    A suite in format 1 is brought up to date first, and its cases keep their meaning.
    """
    if (suite := check_suite(path)) is None:
        write_file(path, f"format: {FORMAT}\ncases:\n{case_block(entry, 2)}".encode())
        return True
    if entry in suite.entries():
        return False
    text = read_text(path, LIMIT_BYTES).removesuffix("\n") + "\n"
    try:
        text = _inserted(text if suite.format == FORMAT else _from_format_1(text, suite), entry)
        intact = parse_suite(text, path).entries() == [*suite.entries(), entry]
    except (UsageError, yaml.YAMLError):
        intact = False
    if not intact:
        raise UsageError(
            f"{path} has a layout that the rig cannot add to. Add this, in a suite that has "
            f"`format: {FORMAT}`:\n{case_block(entry, 2)}"
        )
    write_file(path, encode_like(path.read_bytes(), text))
    return True


def named_from(folder: Path, file: str | Path) -> str:
    """A file's name, as a suite in `folder` writes it."""
    return Path(os.path.relpath(Path(file).resolve(), folder.resolve())).as_posix()


def case_block(entry: Entry, indent: int) -> str:
    """A case as an item of a list, with each of its steps as a person would write it."""
    dumped = yaml.safe_dump([entry.written()], default_flow_style=None, sort_keys=False)
    cases = cast(yaml.SequenceNode, yaml.compose(dumped, yaml.SafeLoader))
    for key, value in cases.value[0].value:
        for step in value.value if key.value == "steps" else ():
            step.flow_style = False
    text = yaml.serialize(cases, width=1000)
    return "".join(" " * indent + line for line in text.splitlines(keepends=True))


def _from_format_1(text: str, suite: Suite) -> str:
    """Raise a suite's format, and write out in each case what format 1 took for granted."""
    nodes = _cases_node(text).value
    for node, was, now in reversed(list(zip(nodes, suite.cases, suite.entries(), strict=True))):
        at = node.start_mark.index + (1 if node.flow_style else 0)
        separator = ", " if node.flow_style else "\n" + " " * node.start_mark.column
        for key in now.written().keys() - was.written().keys():
            text = f"{text[:at]}{key}: {now.written()[key]}{separator}{text[at:]}"
    raised, found = _FORMAT_1.subn(rf"\g<1>{FORMAT}", text, count=1)
    return raised if found else f"{text}format: {FORMAT}\n"


def _inserted(text: str, entry: Entry) -> str:
    cases = _cases_node(text)
    if cases.flow_style:
        end = cases.value[-1].end_mark.index
        added = yaml.safe_dump(
            entry.written(), default_flow_style=True, sort_keys=False, width=1000
        )
        return f"{text[:end]}, {added.strip()}{text[end:]}"
    # A block ends where the next key, or the file, begins.
    end = cases.end_mark.index - cases.end_mark.column
    return text[:end] + case_block(entry, cases.start_mark.column) + text[end:]


def _cases_node(text: str) -> yaml.SequenceNode:
    sections = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader)).value
    node: yaml.SequenceNode = next(value for key, value in sections if key.value.lower() == "cases")
    return node
