"""Virtual benches with mishaps between their camera and the host."""

from collections import deque
from contextlib import contextmanager
from dataclasses import replace

from rig.wires.boundary import Frame
from tests.support.benches import virtual_bench


class Tampered:
    def __init__(self):
        self.change = lambda image: image
        self.camera = None

    def rewire(self, wires):
        self.camera = wires.open_camera()
        return replace(wires, open_camera=lambda: self)

    def frame(self, after_s):
        frame = self.camera.frame(after_s)
        return Frame(self.change(frame.image), frame.arrived_s)

    def frames(self, after_s, until_s):
        for frame in self.camera.frames(after_s, until_s):
            yield Frame(self.change(frame.image), frame.arrived_s)

    def keeping(self, seconds):
        return self.camera.keeping(seconds)

    def close(self):
        self.camera.close()


@contextmanager
def tampered_bench(video="hdmi", **options):
    tampered = Tampered()
    with virtual_bench(video=video, rewire=tampered.rewire, **options) as rigged:
        yield rigged.bench, tampered


def queueing(frames):
    """A change that hands on each picture so many frames later."""
    queue = deque(maxlen=frames + 1)
    return lambda image: queue.append(image) or queue[0]
