"""Judges a game from its pictures, and plays it by keys. Names no game.

One loop, in `loop`, has the bench. All the rest are state machines that it feeds with frames: see
`state_machine`.
"""
