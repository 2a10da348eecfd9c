"""An MT8808 or MT8816, from its data sheet. It fails the test that drives it out of rating."""

from rig.virtual.adapter.board import crosspoint
from rig.wires.adapter import Interface

X_AT_ADDRESS = {
    Interface.MT8808: [*range(8)] * 2,  # It has no AX3.
    Interface.MT8816: [0, 1, 2, 3, 4, 5, 12, 13, 6, 7, 8, 9, 10, 11, 14, 15],
}
# The sheet's 20, 40 and 10 ns hold across 12 V. At 5 V we ask for several times as much.
SHORTEST_STROBE_S = 400e-9
SHORTEST_RESET_S = 800e-9
SHORTEST_SETUP_S = 60e-9


class CrosspointChip:
    def __init__(self, kind):
        self.closed = 0
        self._x_at_address = X_AT_ADDRESS[kind]
        self._inputs = (0, 0, 0)
        self._strobe, self._reset = False, True
        self._inputs_s = self._strobe_s = self._reset_s = float("-inf")

    def drive(self, time_s, *, ax, ay, data, strobe, reset):
        if (ax, ay, data) != self._inputs:
            assert not strobe, "The address or DATA moved with STROBE high."
            assert time_s - self._strobe_s >= SHORTEST_SETUP_S, "They were not held after STROBE."
            self._inputs, self._inputs_s = (ax, ay, data), time_s
        if strobe != self._strobe:
            if strobe:
                assert time_s - self._inputs_s >= SHORTEST_SETUP_S, "The address was not set up."
            else:
                assert time_s - self._strobe_s >= SHORTEST_STROBE_S, "STROBE was too short."
            self._strobe, self._strobe_s = strobe, time_s
        if reset != self._reset:
            assert reset or time_s - self._reset_s >= SHORTEST_RESET_S, "RESET was too short."
            self._reset, self._reset_s = reset, time_s
        if reset:
            self.closed = 0
        elif strobe:  # The latch is transparent, and keeps what it has when STROBE falls.
            switch = crosspoint(self._x_at_address[ax], ay)
            self.closed = self.closed | switch if data else self.closed & ~switch
