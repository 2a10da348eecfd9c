"""How a command that keeps a run folder is stopped, and how it gives its verdict."""

import signal
from typing import NoReturn

import typer
from rich.console import Console

from rig.cli.output import complain
from rig.evidence.result import RunResult, whose_fault
from rig.evidence.suite_result import SuiteResult
from rig.evidence.terminal import plain_console


def stop_like_ctrl_c() -> None:
    """Have a cancelled CI job or a closed terminal end the run as tidily as Ctrl-C does."""
    for name in ("SIGTERM", "SIGHUP"):
        # Leave alone a signal that is being ignored, as under nohup.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def begin_run(as_json: bool) -> Console:
    """Get ready to be stopped, and give the console to print on, which `--json` silences."""
    stop_like_ctrl_c()
    console = plain_console()
    console.quiet = as_json
    return console


def conclude(result: RunResult | SuiteResult, as_json: bool) -> NoReturn:
    """Print the JSON if it is wanted and any error, and exit with the result's status."""
    if as_json:
        print(result.to_json())
    if result.error:
        complain(whose_fault(result.cause if isinstance(result, RunResult) else None, result.error))
    raise typer.Exit(result.exit_status)
