"""Reads a suite file for a test."""

from rig.suites.suite import read_suite


def named_requests(path):
    return {name: request for _, name, request in read_suite(path).requests(path.parent)}
