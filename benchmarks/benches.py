"""What a second bench saves."""

from benchmarks.command import RIG, cost_of
from benchmarks.figure import Figure


def measure() -> list[Figure]:
    regress = (RIG, "regress", "-k", "Ink War,", "--json")
    one, two = (cost_of(*regress, *["--bench", "virtual"] * n) for n in (1, 2))
    speed_up = one.wall_s / two.wall_s
    return [
        Figure(
            f"{len(two.result['cases'])} of the shipped suite's cases on two benches",
            f"{two.wall_s:.0f} s: {speed_up:.2f}x",
            f"one bench: {one.wall_s:.0f} s",
            "at least 1.5x",
            speed_up >= 1.5,
        )
    ]
