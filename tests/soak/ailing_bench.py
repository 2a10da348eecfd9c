"""A bench in poor health, drawn from a seed: its machine, its video, and all that ails it."""

import random
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

import yaml

from rig.virtual.world import FarEnd
from tests.support.no_signal import NO_SIGNAL, Unplugged

BENCHES = ("virtual", "virtual-48k", "virtual-divmmc", "virtual-next", "virtual-uno")
_VIDEOS = ("hdmi", "composite", "clean", "hdmi", "camera", "clean", "hdmi")
"""Seven, so that each meets every bench. Noisy video costs three times as much, so it is rarer."""
_DROPOUT_S = (0.04, 0.2, 1.0, 3.0)


@dataclass(frozen=True)
class AilingBench:
    seed: int
    bench: str
    video: str
    keys: float
    serial: float
    frames: float
    dropouts_a_minute: int
    host_ms: int

    @classmethod
    def of(cls, seed):
        choose = random.Random(f"hardship {seed}").choice
        return cls(
            seed,
            BENCHES[seed % len(BENCHES)],
            _VIDEOS[seed % len(_VIDEOS)],
            keys=choose((0, 0.02, 0.1, 0.3)),
            serial=choose((0, 0.0001, 0.001)),
            frames=choose((0, 0.05, 0.2, 0.5)),
            dropouts_a_minute=choose((0, 0, 1, 4)),
            host_ms=choose((8, 40, 100)),
        )

    def write_config(self, path, **sections):
        faults = {"keys": self.keys, "serial": self.serial, "frames": self.frames}
        virtual = {"like": self.bench, "video": self.video, "host_ms": self.host_ms}
        bench = {"virtual": virtual | {"faults": faults}, **sections}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump({"benches": {"ailing": bench}}))
        return path

    @contextmanager
    def dropping_out(self):
        """Every virtual bench that is opened meanwhile loses its video signal now and then."""
        sound_camera = FarEnd.hosts_camera
        chance = random.Random(f"dropouts {self.seed}")

        def hosts_camera(far):
            picture, seed = chance.choice(list(NO_SIGNAL)), chance.random()
            return Unplugged(sound_camera(far), picture, lambda: self._is_out(seed, far))

        with mock.patch.object(FarEnd, "hosts_camera", hosts_camera):
            yield

    def _is_out(self, seed, far):
        now_s = far.world.now_s()
        for second in range(int(now_s - max(_DROPOUT_S)), int(now_s) + 1):
            chance = random.Random(f"{seed} {second}")
            if chance.random() < self.dropouts_a_minute / 60:
                began_s = second + chance.random()
                if began_s <= now_s < began_s + chance.choice(_DROPOUT_S):
                    return True
        return False
