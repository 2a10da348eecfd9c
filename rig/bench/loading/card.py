"""What a DivMMC's or a Next's card must hold for the `dot` boot."""

from rig.bench.loading.receiver import Receiver
from rig.bench.loading.settings import LoaderSettings
from rig.spectrum.models import Model


def card_files(settings: LoaderSettings, model: Model) -> dict[str, bytes]:
    """By their paths on the card. The link and its speed are assembled into the command."""
    folder = "dot" if settings.link == "next" else "BIN"
    return {f"{folder}/RIG": Receiver.for_bench(settings, model).piece("command")}
