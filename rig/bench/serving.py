"""Serves a virtual bench as if it were a real one, and writes the config that reaches it."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from rig.bench.choice import BenchChoice
from rig.bench.config import FORMAT, load_config
from rig.bench.opening import chosen_settings, virtual_part, wired_settings
from rig.bench.settings import DEFAULT_BENCH, WiredSettings
from rig.bench.wiring import server_for
from rig.errors import UsageError
from rig.userfiles import read_text, write_file

SERVED = "served"
_SOUND_DELAY_MS = 150
"""The virtual input's own delay, with what the ports and the stream add on a busy host."""
_HEADING = "# Written by `rig serve`, and good only while that process runs.\n"


@dataclass(frozen=True)
class Served:
    bench: str
    """The virtual bench that is behind it."""
    page_url: str
    config: dict[str, Any]

    @property
    def config_text(self) -> str:
        return _HEADING + yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True)


def serve(
    choice: BenchChoice,
    http_port: int,
    config_path: Path | None,
    on_ready: Callable[[Served], None],
    every_frame: bool = False,
    tell: Callable[[str], None] = lambda _: None,
) -> None:
    """Serve until interrupted. The config is written only once the bench can be reached."""
    name, settings = _virtual_bench(choice)
    if config_path:
        _remove_old_config(config_path)
    with closing(server_for(settings, choice.seed, http_port, every_frame, tell)) as server:
        bench: dict[str, Any] = settings.model_dump(
            mode="json", exclude={"virtual"}, exclude_defaults=True
        )
        # These three have defaults that depend on the machine.
        bench["keyboard"] = bench.get("keyboard", {}) | {
            "interface": settings.keyboard.interface.value,
            "port": server.adapter_line.path,
        }
        loader = settings.loader
        bench["loader"] = bench.get("loader", {}) | {"boot": loader.boot, "link": loader.link}
        if server.link_line:
            bench["loader"]["port"] = server.link_line.path
        bench["video"] = {"device": server.video.stream_url}
        if settings.has_audio:
            bench["audio"] = {"device": server.video.sound_url, "delay_ms": _SOUND_DELAY_MS}
        # The stream adds to the latency, so the virtual bench's own calibration will not do.
        bench["calibration"] = f"{SERVED}-{Path(bench['calibration']).name}"
        config: dict[str, Any] = {"format": FORMAT, "benches": {SERVED: bench}}
        if assembler := load_config(choice.config).assembler:
            config["assembler"] = list(assembler)
        served = Served(name, server.video.page_url, config)
        if config_path:
            write_file(config_path, served.config_text.encode())
        on_ready(served)
        server.run()


def _virtual_bench(choice: BenchChoice) -> tuple[str, WiredSettings]:
    name, settings = chosen_settings(replace(choice, video=None, faults=None))
    if virtual_part(settings) is None:
        if choice.name is not None:
            raise UsageError(f"Only a virtual bench can be served, and {name} is not one.")
        name = DEFAULT_BENCH
    return wired_settings(replace(choice, name=name), "it cannot be served.")


def _remove_old_config(path: Path) -> None:
    """Remove an earlier server's config, which a script would take to mean "ready"."""
    if not path.exists():
        return
    if not path.is_file() or not _HEADING.startswith(read_text(path)[: len(_HEADING)]):
        raise UsageError(f"{path} exists, and `rig serve` did not write it. Name a new file.")
    with suppress(OSError):  # Writing will fail too, and say why.
        path.unlink()
