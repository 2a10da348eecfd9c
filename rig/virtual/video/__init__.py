"""What becomes of the Spectrum's picture on its way to the host."""

from rig.virtual.video.camera import VIDEO_KINDS, VirtualCamera

__all__ = ["VIDEO_KINDS", "VirtualCamera"]
