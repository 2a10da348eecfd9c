"""The camera, with what is known of its picture: calibrating, reading and proving it healthy."""

from rig.bench.eyes.border_watch import BorderWatch
from rig.bench.eyes.camera_eyes import CameraEyes
from rig.bench.eyes.faults import KeysDead, PictureMoved, VideoFault

__all__ = ["BorderWatch", "CameraEyes", "KeysDead", "PictureMoved", "VideoFault"]
