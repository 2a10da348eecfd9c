"""The built-in virtual benches, and the config's `virtual` section."""

from collections.abc import Mapping
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from rig.errors import UsageError
from rig.userfiles import StrictModel, choose
from rig.userfiles.words import quoted

Sections = Mapping[str, str | Mapping[str, str]]
"""A bench as the config would spell it."""

BUILT_IN: Mapping[str, Sections] = {
    "virtual": {"machine": "128k", "loader": {"boot": "tape", "link": "ay"}},
    "virtual-48k": {"machine": "48k", "loader": {"boot": "tape", "link": "keys"}},
    "virtual-divmmc": {
        "machine": "48k",
        "loader": {"boot": "dot", "link": "keys", "startup_s": "0"},
    },
    "virtual-next": {
        "machine": "128k",
        "loader": {"boot": "dot", "link": "next", "startup_s": "0"},
        "keyboard": {"interface": "ps2-next"},
    },
    "virtual-uno": {
        "machine": "128k",
        "loader": {"boot": "dot", "link": "uno", "startup_s": "0"},
        "keyboard": {"interface": "ps2-uno"},
    },
}
"""The stand-in for esxDOS takes no time to start."""
DEFAULT_BENCH = "virtual"

VideoKind = Literal["clean", "hdmi", "composite", "camera"]
_BuiltIn = Annotated[str, AfterValidator(lambda name: choose("built-in bench", name, BUILT_IN))]
_Chance = Annotated[float, Field(ge=0, le=1)]


class Faults(StrictModel):
    """The chance that each thing goes wrong."""

    keys: _Chance = 0.0
    """A key press is lost or doubled."""
    serial: _Chance = 0.0
    """A byte on either serial line is corrupted."""
    frames: _Chance = 0.0
    """A video frame is dropped or repeated."""


class VirtualSettings(StrictModel):
    like: _BuiltIn = DEFAULT_BENCH
    """The built-in bench that supplies whatever the other sections leave out."""
    video: VideoKind = "hdmi"
    faults: Faults = Faults()

    def with_options(self, video: str | None, faults: str | None) -> "VirtualSettings":
        """As changed by `--video` and `--faults`."""
        changes: dict[str, object] = {}
        if video is not None:
            changes["video"] = choose("--video kind", video, get_args(VideoKind))
        if faults is not None:
            changes["faults"] = _parse_faults(faults)
        return self.model_copy(update=changes)


def _parse_faults(text: str) -> Faults:
    chances: dict[str, float] = {}
    for item in filter(str.strip, text.split(",")):
        word, _, number = item.partition("=")
        try:
            chance = float(number)
        except ValueError:
            chance = -1.0
        if not 0 <= chance <= 1:
            raise UsageError(
                f"--faults cannot take {quoted(item)}. Give each fault a chance from 0 to 1, "
                "as in keys=0.02,serial=0.0001,frames=0.05."
            )
        name = choose("fault", word, Faults.model_fields)
        if name in chances:
            raise UsageError(f"--faults gives {name} twice. Keep one.")
        chances[name] = chance
    return Faults(**chances)
