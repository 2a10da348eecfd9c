"""Puts display memory and an emulator's picture in one form, to be compared pixel by pixel."""

import numpy as np


def drawn(display):
    """Each pixel's colour number, plus 8 if it is a bright one other than black."""
    lines = np.frombuffer(display[:6144], np.uint8).reshape(3, 8, 8, 32).transpose(0, 2, 1, 3)
    inked = np.unpackbits(lines.reshape(192, 32), axis=1)
    attributes = np.frombuffer(display[6144:], np.uint8).reshape(24, 32).repeat(8, 0).repeat(8, 1)
    colours = np.where(inked, attributes, attributes >> 3) & 7
    return colours + 8 * ((attributes & 0x40 > 0) & (colours > 0))


def emulated(image):
    """The same, from a clean picture at twice the size."""
    paper = image[48:432:2, 64:576:2]
    return (paper > 100) @ np.array([1, 4, 2]) + 8 * (paper.max(axis=2) > 230)
