"""Deliberately broken builds, which the rig must catch and name rightly."""

from tests.support.mutants.edits import Edit, Mutant
from tests.support.mutants.hexareversi import HEXAREVERSI
from tests.support.mutants.inkwar import INKWAR

__all__ = ["ALL", "HEXAREVERSI", "INKWAR", "Edit", "Mutant", "mutant"]

ALL = (*INKWAR, *HEXAREVERSI)


def mutant(name):
    (found,) = (each for each in ALL if each.name == name)
    return found
