"""Two benches that are compared, the reference machine between them, and why they may differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.bench.reference.machines import Reference, Variant
from rig.evidence.claiming import slug
from rig.suites.diff.page import Illustration
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun
from rig.testing.load import PreparedLoad

_UNEXPLAINED = "No difference of hardware that the rig knows explains it."


@dataclass(frozen=True)
class HardwareCause:
    """A difference of hardware that explains what a bench did, and the bench that has it."""

    variant: Variant
    bench_name: str


@dataclass(frozen=True)
class BenchDifferences:
    """What a comparison of two benches found."""

    runs: tuple[CaseRun, CaseRun]
    """The first run on each bench."""
    shown: Mapping[Difference, Illustration]
    left_out: Sequence[LeftOut]
    notes: Sequence[str]


class BenchPair:
    """Two benches, and the reference machine with which each is compared.

    If either is the rig's own emulator, that is the reference. Otherwise it is like the second.
    """

    def __init__(self, loads: Sequence[PreparedLoad]) -> None:
        self.loads = loads
        own = [
            each
            for each in loads
            if Reference.standing_for(each.settings).settings is each.settings
        ]
        self.standard = (own or loads)[-1]
        """The load whose bench the reference stands for."""
        self.reference = Reference.standing_for(self.standard.settings)
        self.to_explain = [each for each in loads if not (own and each is self.standard)]
        """The loads whose benches may do otherwise than the reference."""
        self.case = self.standard.request.file.name

    def other_name(self, load: PreparedLoad) -> str:
        return next(each.bench_name for each in self.loads if each is not load)

    def folder_of(self, load: PreparedLoad, letter: str, within: Path) -> Path:
        return within / f"{self.loads.index(load) + 1}{letter}-{slug(load.bench_name)}"

    def causes_of(
        self, load: PreparedLoad, does_the_same: Callable[[Reference], bool]
    ) -> list[HardwareCause]:
        """The simplest changes that make the reference do as a bench did."""
        names = {False: load.bench_name, True: self.other_name(load)}
        for variants in self.reference.variants_for(load.settings):
            if found := [each for each in variants if does_the_same(each.machine)]:
                return [HardwareCause(each, names[each.is_undone]) for each in found]
        return []


def with_causes(difference: Difference, causes: Sequence[HardwareCause]) -> Difference:
    said = ", or ".join(f"on {each.bench_name} it behaves {each.variant.words}" for each in causes)
    said = f"{said[0].upper()}{said[1:]}." if said else _UNEXPLAINED
    names = tuple(each.variant.name for each in causes)
    return difference.model_copy(
        update={"message": f"{difference.message} {said}", "causes": names or None}
    )
