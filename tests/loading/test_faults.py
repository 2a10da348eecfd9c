"""On a bad line, a load ends exact or fails as the bench's fault. No damaged memory starts."""

import itertools
import random
from dataclasses import replace

import pytest

from rig.errors import BenchFault
from rig.loading.link import LoadFault
from rig.spectrum.models import ZX48, ZX128
from rig.spectrum.snapshot import Registers
from rig.virtual.adapter.wiring import Miswiring
from tests.support.loading import BENCHES, LoadingBench, assert_restored, slow
from tests.support.snapshots import random_snapshot, sparse, with_bytes

SERIAL = ["virtual", "virtual-next", "virtual-uno"]
SNAPSHOT = with_bytes(random_snapshot(21, sparse), 5, 0, random.Random(1).randbytes(2100))
"""Its screen is long enough for a packet of its own."""
LOOPING = Registers(pc=0x8000, sp=0xF000, hl=1)


def corrupted(rng, data):
    place = rng.randrange(len(data))
    return data[:place] + bytes([data[place] ^ rng.randrange(1, 256)]) + data[place + 1 :]


def dropped(rng, data):
    place = rng.randrange(len(data))
    return data[:place] + data[place + rng.choice([1, 2, 100]) :]


def inserted(rng, data):
    place = rng.randrange(len(data))
    return data[:place] + rng.randbytes(rng.choice([1, 2, 100])) + data[place:]


class Meddler:
    """A Port that spoils the writes with these numbers, counted from 0."""

    def __init__(self, port, spoil, numbers):
        vars(self).update(port=port, spoil=spoil, numbers=numbers)
        vars(self).update(rng=random.Random(0), counter=itertools.count())

    def __getattr__(self, name):
        return getattr(self.port, name)

    def __setattr__(self, name, value):
        setattr(self.port, name, value)

    def write(self, data):
        is_spoilt = next(self.counter) in self.numbers
        return self.port.write(self.spoil(self.rng, data) if is_spoilt else data)


class Staller(Meddler):
    """Falls silent for a while in mid-packet, and then delivers all that it held, in order."""

    def __init__(self, port, clock, stall_s):
        super().__init__(port, None, None)
        vars(self).update(clock=clock, stall_s=stall_s, held=bytearray(), until_s=[])

    def write(self, data):
        if not self.until_s and len(data) > 1000:
            self.until_s.append(self.clock.now_s() + self.stall_s)
            self.port.write(data[:500])
            data = data[500:]
        self.held.extend(data)
        if not self.until_s or self.clock.now_s() > self.until_s[0]:
            self.port.write(bytes(self.held))
            self.held.clear()


def spoil_nibbles(bench, spoil, sendings):
    """Spoil one packet in each of the first `sendings` snapshots that go through the keys."""
    send, rng, left = bench.adapter.send_nibbles, random.Random(1), [sendings]

    def send_badly(runs, *rest):
        if len(runs) > 1 and left[0]:
            left[0] -= 1
            runs = spoil(rng, list(runs))
        send(runs, *rest)

    bench.adapter.send_nibbles = send_badly


def in_the_longest_packet(spoil):
    def spoil_runs(rng, runs):
        longest = max(runs, key=lambda run: len(run.data))
        spoilt = type(longest)(spoil(rng, longest.data), longest.pause_ms)
        return [spoilt if run is longest else run for run in runs]

    return spoil_runs


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIAL)
@pytest.mark.parametrize("spoil", [corrupted, dropped, inserted])
def test_spoilt_packets_are_sent_again(name, spoil):
    bench = LoadingBench(*BENCHES[name], meddle=lambda port, _: Meddler(port, spoil, (1, 3, 4, 8)))
    bench.load_exactly(SNAPSHOT)
    assert bench.count("packet") > 0


@pytest.mark.parametrize("name", ["virtual", *slow("virtual-next", "virtual-uno")])
def test_a_line_that_carries_only_the_smallest_packets_will_do(name):
    """Wherever a list of jobs is cut, the link must still work afterwards."""

    def spoil_if_long(rng, data):
        return corrupted(rng, data) if len(data) > (200 if name == "virtual-uno" else 100) else data

    snapshot = replace(random_snapshot(4, paged=True), banks=dict.fromkeys(range(8), bytes(0x4000)))
    bench = LoadingBench(
        *BENCHES[name], meddle=lambda port, _: Meddler(port, spoil_if_long, range(1000))
    )
    bench.load_exactly(snapshot)
    assert (bench.count("reset"), bench.count("packet") > 0) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIAL)
@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_a_baud_rate_two_per_cent_off_costs_nothing(name, error):
    bench = LoadingBench(*BENCHES[name], baud_error=error)
    bench.load_exactly(SNAPSHOT)
    assert bench.count("packet") == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIAL)
def test_a_stall_is_ridden_out(name):
    bench = LoadingBench(*BENCHES[name], meddle=lambda port, clock: Staller(port, clock, 1.5))
    bench.load_exactly(SNAPSHOT)
    assert bench.count("not answered") > 0
    assert bench.count("reset") == 1


@pytest.mark.slow
def test_a_line_that_dies_is_the_links_fault():
    bench = LoadingBench(
        *BENCHES["virtual-next"], meddle=lambda port, clock: Staller(port, clock, 1e6)
    )
    with pytest.raises(LoadFault, match="does not answer on the `next` link") as caught:
        bench.load(SNAPSHOT)
    assert (caught.value.stage, caught.value.exit_status, bench.starts) == ("link", 3, [])


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIAL)
def test_a_baud_rate_far_off_is_the_links_fault(name):
    bench = LoadingBench(*BENCHES[name], baud_error=0.12)
    with pytest.raises(LoadFault) as caught:
        bench.load(SNAPSHOT)
    assert (caught.value.stage, bench.starts) == ("link", [])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["virtual", "virtual-next"])
def test_a_lost_last_answer_means_a_new_load(name):
    """The program has started, but the host cannot know that."""
    bench = LoadingBench(*BENCHES[name])
    take_sent = bench.machine.serial.take_sent

    def lose_the_last():
        if sent := take_sent():
            bench.clock.sleep(0.025)  # Time enough for the program to start, if it is going to.
        return [] if bench.starts and bench.count("reset") == 1 else sent

    bench.machine.serial.take_sent = lose_the_last
    bench.load_exactly(with_bytes(replace(SNAPSHOT, registers=LOOPING), 2, 0, b"\0\x18\xfe"))
    assert (bench.count("reset"), len(bench.starts)) == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [
        *map(in_the_longest_packet, (corrupted, dropped, inserted)),
        lambda rng, runs: runs[:1] + runs[2:],
        lambda rng, runs: runs[:-1],
    ],
    ids=["corrupted", "dropped", "inserted", "a packet lost", "the end lost"],
)
def test_the_keys_link_starts_again_after_damage(spoil):
    bench = LoadingBench(*BENCHES["virtual-divmmc"])
    spoil_nibbles(bench, spoil, sendings=1)
    bench.load_exactly(SNAPSHOT)
    assert (bench.count("reset"), len(bench.starts)) == (2, 1)


def stall_the_adapters_port(bench, stall_s):
    write, counter = bench.adapter_port.write, itertools.count()

    def write_late(data):
        if bench.count("listening") and next(counter) == 3:  # In the middle of a packet.
            bench.clock.sleep(stall_s)
        return write(data)

    bench.adapter_port.write = write_late


def test_the_keys_link_rides_out_a_stall():
    bench = LoadingBench(*BENCHES["virtual-divmmc"])
    stall_the_adapters_port(bench, 1.5)
    bench.load_exactly(SNAPSHOT)
    assert (bench.count("reset"), bench.link_phase_s > 1.5) == (1, True)


def test_a_stall_that_outlasts_the_adapters_patience_is_a_bench_fault():
    bench = LoadingBench(*BENCHES["virtual-divmmc"])
    stall_the_adapters_port(bench, 5)
    with pytest.raises(BenchFault):
        bench.load(SNAPSHOT)
    assert not bench.starts


def test_the_keys_link_gives_up_on_damage_that_goes_on():
    bench = LoadingBench(*BENCHES["virtual-divmmc"])
    spoil_nibbles(bench, in_the_longest_packet(corrupted), sendings=99)
    with pytest.raises(LoadFault, match="arrived damaged") as caught:
        bench.load(SNAPSHOT)
    assert (caught.value.stage, bench.starts) == ("link", [])


@pytest.mark.parametrize("name", [*slow("virtual-48k"), "virtual-uno"])
def test_ram_that_forgets_is_blamed(name):
    bench = LoadingBench(*BENCHES[name])
    run_until = bench.machine.run_until

    def run_and_forget(*arguments):
        run_until(*arguments)
        if bench.count("listening") == bench.count("reset"):
            bench.machine.core.bank(0)[0x1234] = SNAPSHOT.banks[0][0x1234] ^ 0x10

    bench.machine.run_until = run_and_forget
    with pytest.raises(LoadFault, match="RAM is faulty") as caught:
        bench.load(SNAPSHOT)
    assert (caught.value.stage, bench.starts) == ("memory", [])


@pytest.mark.slow
def test_a_48k_that_the_config_calls_a_128k_is_found_out():
    bench = LoadingBench(ZX128, "dot", "keys", machine={"model": ZX48})
    with pytest.raises(LoadFault, match="not the model that the config says"):
        bench.load(random_snapshot(2, sparse, paged=True))


@pytest.mark.slow
def test_no_ear_lead_is_the_boots_fault():
    bench = LoadingBench(*BENCHES["virtual"], miswiring=Miswiring(no_ear=True))
    with pytest.raises(LoadFault, match="EAR") as caught:
        bench.load(SNAPSHOT)
    assert caught.value.stage == "boot"


@pytest.mark.parametrize("name", [*slow("virtual-48k"), "virtual-next"])
def test_a_boot_that_lost_a_key_is_tried_again(name):
    bench = LoadingBench(*BENCHES[name])
    press = bench.adapter.press
    bench.adapter.press = lambda strokes: press(strokes[bench.count("reset") == 1 :])
    report = bench.load_exactly(SNAPSHOT)
    assert bench.count("reset") == 2
    assert report.seconds > bench.notes[-1][0] - bench.notes[0][0] - 0.1


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHES)
def test_a_noisy_bench_loads_exactly(name):
    for seed in range(2):
        faults = {"key_faults": 0.05, "corruption": 0.001, "frame_faults": 0.05}
        LoadingBench(*BENCHES[name], seed=seed, **faults).load_exactly(SNAPSHOT)


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIAL)
def test_a_hopeless_line_never_starts_a_damaged_image(name):
    def ruin(rng, data):
        for _ in range(1 + len(data) // 60):
            data = rng.choice([corrupted, dropped, inserted])(rng, data) or b"\0"
        return data

    bench = LoadingBench(*BENCHES[name], meddle=lambda port, _: Meddler(port, ruin, range(3, 40)))
    lost = LoadingBench(*BENCHES[name]).load(SNAPSHOT).lost
    try:
        bench.load(SNAPSHOT)
    except LoadFault:
        assert bench.count("reset") > 1
    else:
        assert bench.starts
    for start in bench.starts:
        assert_restored(start, SNAPSHOT, lost)
