"""The `rig` command, and the one place where an error becomes an exit status.

Each command imports what it needs only when it runs, so that `--help` does not wait for OpenCV.
"""

import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from typing import Annotated, NamedTuple, cast

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from rig.cli.benches import calibrate, card, doctor, flash, serve
from rig.cli.diff import compare, diff
from rig.cli.explore import explore
from rig.cli.games import play, replay, tournament
from rig.cli.load import load
from rig.cli.look import look
from rig.cli.output import complain, guard_output
from rig.cli.programs import build, font
from rig.cli.record import record
from rig.cli.regress import regress
from rig.cli.shrink import shrink
from rig.errors import INTERRUPTED_STATUS, RigFault, UsageError, as_rig_error
from rig.process import tune_process

_WITH_VERDICTS = ("play", "tournament", "regress", "explore", "load", "diff", "compare")
_SKIP_COMMIT = 125
_UNDECODED = re.compile(r"[\udc80-\udcff]")

app = typer.Typer(
    help="Test ZX Spectrum programs from the outside: load, press keys, watch the picture.",
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"spectrum-rig {version('spectrum-rig')}")
        raise typer.Exit


@app.callback()
def _rig(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


_COMMANDS: tuple[Callable[..., None], ...] = (
    *(play, tournament, regress, explore, replay, shrink, diff, compare),
    *(build, load, record, look, font),
    *(calibrate, doctor, flash, card, serve),
)
for _command in _COMMANDS:
    # Left to itself, Typer would cut each summary off at the edge of the list.
    app.command(short_help=(_command.__doc__ or "").partition("\n")[0])(_command)


class _Invocation(NamedTuple):
    """What must be known of a command line in order to report an error, even one in the line."""

    command: str | None
    as_json: bool
    bisecting: bool


def _parse_leniently(group: TyperGroup, arguments: list[str]) -> _Invocation:
    """Have Typer find the command, `--json` and `--bisect`, passing over any mistakes."""

    def parse(command: TyperCommand | TyperGroup) -> tuple[dict[str, object], list[str]]:
        context = typer.Context(command, resilient_parsing=True, ignore_unknown_options=True)
        return command.make_parser(context).parse_args(list(arguments))[:2]

    name = next(iter(parse(group)[1]), "")
    command = group.commands.get(name)
    # Options that take a value are kept, so that the value in `--keys --json` is not a flag.
    own = command.params if command else []
    valued = [option for option in own if isinstance(option, TyperOption) and not option.is_flag]
    flags = {option.opts[0]: option for option in group.commands["regress"].params}
    as_json, bisect = flags["--json"], flags["--bisect"]
    found, _ = parse(TyperCommand(name, params=[*valued, as_json, bisect]))
    return _Invocation(name if command else None, as_json.name in found, bisect.name in found)


def _run(group: TyperGroup, arguments: list[str], command: str | None) -> int:
    # Results and reports hold the command line, and they are Unicode.
    if garbled := [word for word in arguments if _UNDECODED.search(word)]:
        raise UsageError(f"{os.fsencode(garbled[0])!r} is not UTF-8. Rename the file.")
    try:
        return group(arguments, prog_name="rig", standalone_mode=False) or 0
    except typer.TyperException as error:
        asking = f"rig {command} --help" if command else "rig --help"
        raise UsageError(f"{error.format_message()}\nSee `{asking}`.") from None


def main() -> None:
    tune_process()
    group, arguments = cast(TyperGroup, typer.main.get_command(app)), sys.argv[1:] or ["--help"]
    command, as_json, bisecting = _parse_leniently(group, arguments)
    output = guard_output(as_json)
    try:
        status, message = _run(group, arguments, command), "Interrupted."
    except KeyboardInterrupt:
        status, message = INTERRUPTED_STATUS, "Interrupted."
    except Exception as error:  # noqa: BLE001 - Python's own status, 1, would blame the program
        known = as_rig_error(error)
        status, message = known.exit_status, str(known)
        if known is not error and os.environ.get("RIG_TRACEBACK"):
            traceback.print_exc()
        complain(message)
    if sys.stdout:
        sys.stdout.flush()
    if output and as_json and status and not output.used:
        print(json.dumps({"format": 1, "verdict": "error", "error": message}), flush=True)
    status = _status_despite(output.failure if output else None, status, command)
    no_verdict = status in (UsageError.exit_status, RigFault.exit_status)
    sys.exit(_SKIP_COMMIT if no_verdict and bisecting else status)


def _status_despite(failure: OSError | None, status: int, command: str | None) -> int:
    """The exit status of a command whose output may have been lost."""
    # A reader that has gone, such as `head`, has had all that it wanted.
    if failure is None or isinstance(failure, BrokenPipeError):
        return status
    complain(f"The output could not be written: {failure.strerror}.")
    return status if command in _WITH_VERDICTS else status or RigFault.exit_status
