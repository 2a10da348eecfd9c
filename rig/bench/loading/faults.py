"""How a load fails."""

from typing import Literal

from rig.errors import BenchFault

Stage = Literal["boot", "link", "memory"]


class LoadFault(BenchFault):
    """`stage` is `boot` if the receiver never listened, `link` if its frames did not get through,
    and `memory` if they did but read back wrong."""

    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.stage = stage


class Refused(LoadFault):
    """The dot command ran and would not go on, so trying again is no use."""

    def __init__(self) -> None:
        super().__init__(
            "boot",
            "The dot command refused: it found no way to page this DivMMC's firmware out "
            "(no RET at 1FF8-1FFF). Use another firmware, or set loader.boot to tape.",
        )


def no_receiver(boot: str) -> LoadFault:
    cures = {
        "tape": "Check the reset wire, the keyboard and the EAR lead",
        "dot": "Check the reset wire, the keyboard, loader.startup_s, "
        "and that `rig card` has written the card",
    }
    return LoadFault("boot", f"The receiver did not start. {cures[boot]}; `rig doctor` tests each.")


def bad_memory() -> LoadFault:
    return LoadFault(
        "memory",
        "The snapshot arrived whole but read back wrong. The machine's RAM is faulty, "
        "or it is not the model that the config says, or its paging is locked.",
    )
