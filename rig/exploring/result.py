"""The result of `rig explore`: what it found, and what it did and did not reach."""

from typing import ClassVar, Literal, TypeAlias

import yaml
from pydantic import JsonValue

from rig.evidence.result import RunResult, StoredModel
from rig.programs.presses_file import WrittenPress
from rig.wording import count

Kind: TypeAlias = Literal["reset", "hang", "depends-on"]


class Finding(StoredModel):
    kind: Kind
    symptom: str | None = None
    """`reset`, `error`, `hang`, `picture` or `unseen`. An `error` of BASIC has the kind `reset`."""
    message: str
    presses: tuple[WrittenPress, ...]
    """The shortest that were found to show it, from a new load."""
    frame: int
    """The frame by which the fault has shown."""
    address: int | None = None
    """The address of the instruction to blame."""
    difference: str | None = None
    machines: str | None = None
    """The real Spectrums that it affects, if not all."""
    bench: dict[str, JsonValue]
    """The config of an emulator bench on which it shows."""
    case_fails: bool
    """Whether its case was seen to fail on that bench."""
    folder: str
    """The run of that case, with its film, within this run's folder."""

    CASE_PASSES: ClassVar = (
        "Its case passes there, as the simulated picture shows nothing wrong. Try a real machine."
    )

    @property
    def label(self) -> str:
        """The word that heads it."""
        return "error" if (self.kind, self.symptom) == ("reset", "error") else self.kind

    def bench_in_words(self) -> str:
        """The name of a built-in bench, or else the bench as a config writes it."""
        match self.bench:
            case {"emulator": {"like": str(name), **traits}, **others} if not traits | others:
                return name
        return yaml.safe_dump(
            self.bench, default_flow_style=True, sort_keys=False, width=200
        ).strip()


class PossibleHang(StoredModel):
    """A place where the program may have hung. It is no finding, since that was not proved."""

    message: str
    presses: tuple[WrittenPress, ...]
    frame: int


class Replays(StoredModel):
    """What came of looking for one dependence on the hardware."""

    hardware: str
    seconds: float
    said: str


class UnreachedCode(StoredModel):
    where: str
    instructions: int


class Reach(StoredModel):
    """How far the play got."""

    seconds: float = 0
    """How long it played, in the Spectrum's time."""
    instructions_run: int = 0
    instructions_known: int = 0
    """Those that ran, and those that their branches lead to."""
    unreached: tuple[UnreachedCode, ...] = ()
    """The largest parts."""
    basic_lines_run: int = 0
    basic_lines_unseen: tuple[int, ...] = ()
    screens: int = 0
    keys: tuple[str, ...] = ()
    """Those that changed the picture."""
    endings: tuple[str, ...] = ()
    """The ways in which the program ended through no fault."""

    def in_words(self) -> str:
        parts = [f"saw {count(self.screens, 'screen')}"]
        if self.instructions_run:
            share = self.instructions_run * 100 // self.instructions_known
            known = count(self.instructions_known, "instruction")
            parts.append(f"ran {self.instructions_run:,} of the {known} that it found ({share}%)")
        if self.basic_lines_run:
            lines = count(self.basic_lines_run + len(self.basic_lines_unseen), "line")
            parts.append(f"ran at least {self.basic_lines_run:,} of {lines} of BASIC")
        return f"In {self.seconds:,.0f} s of play it {', and '.join(parts)}."


class ExploreResult(RunResult):
    seed: int
    findings: tuple[Finding, ...] = ()
    doubts: tuple[PossibleHang, ...] = ()
    reach: Reach = Reach()
    replays: tuple[Replays, ...] = ()

    def headline(self) -> str:
        if self.findings:
            return f"{count(len(self.findings), 'finding')}."
        if self.doubts:
            return f"No findings, but it may have hung in {count(len(self.doubts), 'place')}."
        return "No findings. That does not mean that the program is correct."
