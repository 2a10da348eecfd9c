"""The commands that set up a bench: `rig doctor`, `calibrate`, `flash`, `card` and `serve`."""

import json
import shlex
import signal
import textwrap
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import BenchName, ConfigFile, Json, choosing_a_bench
from rig.errors import BenchFault, UsageError

if TYPE_CHECKING:
    from rig.bench.doctor.examination import Check
    from rig.bench.serving import Served
    from rig.drivers.discovery import FoundDevice

_COLOURS = {"ok": "green", "failed": "bold red", "skipped": "dim"}
_MARGIN = " " * 18
_USUAL_NAME = "lab"
_NO_BENCH = "\nNo bench is configured yet. `rig doctor --write-config FILE` writes one.\n"


@choosing_a_bench()
def doctor(
    list_only: Annotated[
        bool, typer.Option("--list", help="Only list the serial and video devices.")
    ] = False,
    write_config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="First work the bench out, and write this new config."),
    ] = None,
    ports: Annotated[
        list[str] | None,
        typer.Option("--port", metavar="DEVICE", help="A serial port for it to try. Repeatable."),
    ] = None,
    video_devices: Annotated[
        list[str] | None,
        typer.Option("--video-device", metavar="DEVICE", help="A grabber or URL. Repeatable."),
    ] = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Check a bench, wire by wire. It resets the Spectrum."""
    from rig.bench.config import load_config
    from rig.bench.doctor.examination import examine
    from rig.bench.opening import chosen_settings
    from rig.drivers.discovery import find_devices

    report: dict[str, object] = {"format": 1}
    if write_config is not None:
        if list_only or choice.config or choice.video or choice.faults:
            raise UsageError("--write-config takes none of --list, --config, --video and --faults.")
        name = choice.name or _USUAL_NAME
        _write_config(write_config, name, ports or [], video_devices or [], choice.wait_s, as_json)
        choice = replace(choice, name=name, config=write_config)
        report["config"] = str(write_config)
    elif ports or video_devices:
        raise UsageError("--port and --video-device are for --write-config FILE. Add that.")
    if list_only or (choice.name is None and not load_config(choice.config).benches):
        devices = find_devices()
        report["devices"] = [asdict(device) for device in devices]
        if not as_json:
            print(_listing(devices) + ("" if list_only else _NO_BENCH))
    failure = None
    if not list_only:
        name, settings = chosen_settings(choice)
        if not as_json:
            print(f"Bench {name}" + ("" if settings.devices else " (simulated)"), flush=True)
        found = examine(choice, (lambda _check: None) if as_json else _show)
        report |= found.to_json()
        failure = found.first_failure
    if as_json:
        print(json.dumps(report))
    if failure:
        typer.echo(f"rig: The {failure.name} check failed. {failure.message}", err=True)
        raise typer.Exit(BenchFault.exit_status)


def _write_config(
    path: Path, name: str, ports: list[str], videos: list[str], wait_s: float, quietly: bool
) -> None:
    from rig.bench.doctor.detection import write_config

    def tell(text: str) -> None:
        if not quietly:
            print(text, flush=True)

    write_config(path, name, ports, videos, wait_s, tell)
    tell(f"Wrote {path}.\n")


def _listing(devices: "list[FoundDevice]") -> str:
    lines = []
    for kind, keys in (("serial", "keyboard.port, loader.port"), ("video", "video.device")):
        found = [device for device in devices if device.kind == kind]
        lines.append(f"{kind.capitalize()} devices (for {keys}):{'' if found else ' none found'}")
        for device in found:
            denied = "" if device.usable else "; no permission: join its group and log in again"
            lines.append(f"  {device.path}\n      {device.description}{denied}")
    return "\n".join(lines)


def _show(check: "Check") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    lines = [check.message]
    if console.is_terminal:
        width = max(console.width - len(_MARGIN), 30)
        lines = textwrap.wrap(check.message, width, break_long_words=False, break_on_hyphens=False)
    status = (f"  {check.status:8}", _COLOURS[check.status])
    console.print(Text.assemble(status, f"{check.name:8}", f"\n{_MARGIN}".join(lines)))


@choosing_a_bench()
def calibrate(
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Learn a bench's geometry, palette and latency from a test card. It resets the Spectrum."""
    from rig.bench.opening import acquire_wired_bench, chosen_settings
    from rig.bench.settings import WiredSettings

    name, settings = chosen_settings(choice)
    if not isinstance(settings, WiredSettings):
        report: dict[str, object] = {
            "format": 1,
            "bench": name,
            "hardware": False,
            "calibration": None,
        }
        print(
            json.dumps(report)
            if as_json
            else f"Bench {name} is an emulator: it needs no calibration."
        )
        return
    with acquire_wired_bench(choice, name, settings) as opened:
        if not as_json:
            print(f"Loading the test card on bench {opened.name}...", flush=True)
        found = opened.video.calibrate()
        acuity = opened.video.acuity()
        sound = opened.sound_input.check() if opened.sound_input else None
    saved, overlay = opened.video.calibration_path, opened.video.overlay_path
    corners = found.corners.round(2).tolist()
    if as_json:
        report = {
            "format": 1,
            "bench": opened.name,
            "hardware": opened.description.hardware,
            "calibration": str(saved),
            "overlay": str(overlay),
            "size": found.size,
            "corners": corners,
            "woven": found.field is not None,
            "tells_bright": found.tells_bright,
            "sees": acuity._asdict(),
            "latency_s": round(found.latency_s, 3),
            "sound": sound,
        }
        print(json.dumps(report))
        return
    weave = "" if found.field is None else ", two fields woven; the newer is read"
    bright = "can be told from plain" if found.tells_bright else "is lost: turn the brightness down"
    print(f"  Video    {found.size[0]}x{found.size[1]}{weave}")
    print(f"  Paper    {'  '.join(f'{x:.1f},{y:.1f}' for x, y in corners)}")
    print(f"  BRIGHT   {bright}")
    print(f"  Detail   {acuity}")
    print(f"  Latency  at most {found.latency_s * 1000:.0f} ms")
    if sound:
        print(f"  Sound    {sound}")
    print(f"Saved as {saved}. To check it by eye, open {overlay}.")


@choosing_a_bench(video=None, faults=None)
def flash(
    port: Annotated[
        str | None,
        typer.Option(metavar="DEVICE", help="The Arduino's port. Default: the bench's."),
    ] = None,
    board: Annotated[
        str | None,
        typer.Option(metavar="KIND", help="uno, nano or nano-old. Default: try each bootloader."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.hex", help="Only build, into this file."),
    ] = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Build the adapter's firmware, and upload it to the Arduino."""
    from rig.bench.lock import lock_devices
    from rig.drivers.adapter import flashing
    from rig.userfiles import choose

    if board is not None:
        board = choose("board", board, flashing.BOOTLOADER_BAUDS)
    if [output, port, choice.name].count(None) < 2:
        raise UsageError("Give only one of --output, --port and --bench.")
    if output is not None:
        _save_firmware(output)
        print(json.dumps({"format": 1, "file": str(output)}) if as_json else f"Wrote {output}.")
        return
    name, port = (port, port) if port is not None else _bench_port(choice)
    with lock_devices(name, [port], choice.wait_s):
        identity = flashing.flash(port, board)
    if as_json:
        print(json.dumps({"format": 1, "port": port, **identity._asdict()}))
    else:
        print(f"Flashed {port}. It answers as {identity}.")


def _bench_port(choice: BenchChoice) -> tuple[str, str]:
    from rig.bench.opening import wired_settings

    name, settings = wired_settings(choice, "there is nothing to flash.")
    if settings.virtual or settings.keyboard.port is None:
        raise UsageError(
            f"Bench {name} is simulated, so there is nothing to flash. Name the Arduino with "
            "--port DEVICE: `rig doctor --list` shows the ports."
        )
    return name, settings.keyboard.port


def _save_firmware(path: Path) -> None:
    from rig.drivers.adapter.flashing import firmware_image
    from rig.userfiles import write_file

    if path.suffix.lower() != ".hex":
        raise UsageError(f"The firmware is in Intel's hex format, so {path} must end in .hex.")
    write_file(path, firmware_image())


def card(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the card is mounted.")],
    bench: BenchName = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Write the dot command for a bench to its machine's card, and check its settings."""
    from rig.bench.opening import wired_settings
    from rig.loading.sd_card import card_files, card_warnings, write_card

    name, settings = wired_settings(BenchChoice(bench, config), "it needs no card.")
    loader = settings.loader
    if not loader.boot_kind.from_card:
        raise UsageError(
            f"Bench {name} boots from tape, so it needs no card. "
            "Name another with --bench, or set its loader.boot to dot."
        )
    written = write_card(folder, card_files(loader, settings.machine_kind))
    warnings = card_warnings(folder, settings.machine_kind, settings.keyboard.interface.is_ps2)
    if as_json:
        report = {"format": 1, "bench": name, "link": loader.link}
        print(json.dumps(report | {"files": list(map(str, written)), "warnings": warnings}))
        return
    speed = f" at {loader.line_baud} baud" if loader.is_serial else ""
    for path in written:
        print(f"Wrote {path} for bench {name}: the `{loader.link}` link{speed}.")
    for warning in warnings:
        print(f"Warning: {warning}")
    print("Unmount the card before you take it out.")


@choosing_a_bench(wait_s=None)
def serve(
    choice: BenchChoice,
    write_config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Once ready, write the config for bench `served` here."),
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65535, help="The video's HTTP port. 0 takes a free one."
        ),
    ] = 0,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Seeds the faults and the noise.")
    ] = 0,
    every_frame: Annotated[
        bool,
        typer.Option("--every-frame", help="Stream at the video's full rate, to measure updates."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a virtual bench in real time, behind serial ports and streams of video and sound."""
    from rig.bench import serving

    def announce(served: "Served") -> None:
        print(_as_json(served) if as_json else _as_text(served, write_config), flush=True)

    # A server normally ends by being stopped, so neither signal is a failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        choice = replace(choice, seed=seed)
        serving.serve(
            choice, port, write_config, announce, every_frame, partial(typer.echo, err=True)
        )


def _as_json(served: "Served") -> str:
    fields = {"bench": served.bench, "url": served.page_url, "config": served.config}
    return json.dumps({"format": 1, **fields})


def _as_text(served: "Served", config_path: Path | None) -> str:
    status = f"Serving bench {served.bench} until Ctrl-C. Watch it at {served.page_url}"
    if config_path is None:
        return f"# {status}\n{served.config_text}"
    return f"{status}\nTry: rig play --config {shlex.quote(str(config_path))} --bench served"
