"""Deliberately broken builds, which the rig must catch and name rightly."""

from tests.support.mutants.edits import Edit, Mutant
from tests.support.mutants.inkwar import INKWAR

__all__ = ["ALL", "INKWAR", "Edit", "Mutant", "mutant"]

ALL = (*INKWAR,)


def mutant(name):
    (found,) = (each for each in ALL if each.name == name)
    return found
