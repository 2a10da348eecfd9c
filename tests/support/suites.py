"""Reads a suite file for a test."""

from rig.suites.suite import read_suite


def named_requests(path):
    return {name: entry.request() for _, name, entry in read_suite(path).listed(path.parent)}
