"""The `rig` command, and the one place where an error becomes an exit status.

Each command imports what it needs only when it runs, so that `--help` does not wait for OpenCV.
"""

import json
import sys

import typer

from rig.cli.build import build
from rig.cli.calibrate import calibrate
from rig.cli.card import card
from rig.cli.doctor import doctor
from rig.cli.flash import flash
from rig.cli.load import load
from rig.cli.look import look
from rig.cli.play import play
from rig.cli.regress import regress
from rig.cli.replay import replay
from rig.cli.serve import serve
from rig.cli.shrink import shrink
from rig.cli.tournament import tournament
from rig.errors import RigError

app = typer.Typer(
    help="Test ZX Spectrum programs from the outside: load, press keys, watch the picture.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _rig() -> None:
    pass


app.command()(play)
app.command()(tournament)
app.command()(regress)
app.command()(replay)
app.command()(shrink)
app.command()(build)
app.command()(load)
app.command()(look)
app.command()(calibrate)
app.command()(doctor)
app.command()(flash)
app.command()(card)
app.command()(serve)


def main() -> None:
    try:
        app()
    except RigError as error:
        print(f"rig: {error}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"format": 1, "verdict": "error", "error": str(error)}))
        sys.exit(error.exit_status)
