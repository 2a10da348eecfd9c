"""Sends packets through the keyboard's switches, and reads the verdict from the border."""

import math
from collections.abc import Iterable, Iterator

from rig.drivers.adapter.driver import Adapter
from rig.drivers.adapter.encoding import NibbleRun, NibbleTiming
from rig.drivers.progress import Progress, no_progress
from rig.loading.link import STAGE, BorderAfter, LoadFault, Refused, bad_memory, no_receiver
from rig.loading.packets import Packet
from rig.loading.plan import Plan
from rig.loading.settings import LoaderSettings
from rig.screen.screen import Colour
from rig.wires.boundary import Clock

_PACKET_BYTES = 4096
_SLOWEST_NIBBLE_US = 250
_SETUP_SHARE = 0.2
_BORDER_WAIT_S = 3.0
_GO = NibbleRun(bytes(4))
"""Tells the receiver to start the program. Any one byte would do.

These keep the switches closed until all of them are over.
"""


class KeysLink:
    """A Link through the keyboard's switches.

    Nothing comes back, so each packet is followed by the longest that it can take.
    """

    def __init__(
        self, settings: LoaderSettings, adapter: Adapter, clock: Clock, border_after: BorderAfter
    ) -> None:
        self.bytes_sent = 0
        self.settings = settings
        self._adapter = adapter
        self._clock = clock
        self._border_after = border_after
        self._nibble_us = settings.nibble_us
        self._tag = 0

    def connect(self, plan: Plan) -> None:
        self._tag = 0
        can_refuse = self.settings.boot_kind.from_card
        border = self._await_border(Colour.MAGENTA, *([Colour.YELLOW] if can_refuse else []))
        if border is Colour.YELLOW:
            raise Refused
        if border is None:
            raise no_receiver(self.settings)

    def send_one(self, packet: Packet) -> None:
        self._send([packet], no_progress)

    def send(self, plan: Plan, progress: Progress) -> None:
        self._send(_packets(plan), progress)
        verdict = self._await_border(Colour.GREEN, Colour.RED, Colour.YELLOW)
        if verdict is Colour.YELLOW:
            raise bad_memory()
        if verdict is not Colour.GREEN:
            self._nibble_us = min(2 * self._nibble_us, _SLOWEST_NIBBLE_US)
            what = "arrived damaged" if verdict is Colour.RED else "did not all arrive"
            raise LoadFault(
                "link",
                f"The snapshot {what} over the `keys` link. "
                "Check the wires of the keys 1 to 5, or raise loader.nibble_us.",
            )
        self._adapter.send_nibbles([_GO], _timing(self._nibble_us))
        self.bytes_sent += len(_GO.data)

    def _send(self, packets: Iterable[Packet], progress: Progress) -> None:
        runs = [
            NibbleRun(packet.encoded(tag & 0xFF), pause_ms=math.ceil(1000 * packet.busy_s) + 1)
            for tag, packet in enumerate(packets, start=self._tag + 1)
        ]
        self._tag += len(runs)
        self._adapter.send_nibbles(runs, _timing(self._nibble_us), progress, STAGE)
        self.bytes_sent += sum(len(run.data) for run in runs)

    def _await_border(self, *colours: Colour) -> Colour | None:
        deadline_s = self._clock.now_s() + _BORDER_WAIT_S
        while (now_s := self._clock.now_s()) < deadline_s:
            if (border := self._border_after(now_s)) in colours:
                return border
        return None


def _timing(nibble_us: int) -> NibbleTiming:
    setup_us = round(nibble_us * _SETUP_SHARE)
    return NibbleTiming(setup_us=setup_us, hold_us=nibble_us - setup_us)


def _packets(plan: Plan) -> Iterator[Packet]:
    for parcel in plan.parcels:
        packet, rest = parcel.cut(_PACKET_BYTES)
        yield packet
        while rest is not None:
            packet, rest = rest.cut(_PACKET_BYTES)
            yield packet
