"""Finds every step by its name, and reads a step as a script or a call writes it.

A step is found in any file of this package, or through an entry point in `rig.steps`.
"""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module, metadata
from typing import Annotated, Any, TypeAlias, cast

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from rig.errors import UsageError
from rig.testing.step import Step
from rig.userfiles import from_arguments, mistake_at, unknown
from rig.userfiles.words import matching


@cache
def steps_by_name() -> Mapping[str, type[Step[Any]]]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    found = [value for module in modules for value in vars(module).values()]
    found += [entry.load() for entry in metadata.entry_points(group="rig.steps")]
    steps = (each for each in found if inspect.isclass(each) and issubclass(each, Step))
    return dict(sorted({step.name: step for step in steps if step.name}.items()))


def signature_of(kind: type[Step[Any]]) -> inspect.Signature:
    """The parameters of a step's call, which are its fields in order."""
    return inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=inspect.Parameter.empty if field.is_required() else field.default,
            )
            for name, field in kind.model_fields.items()
        ]
    )


def step_of_call(kind: type[Step[Any]], /, *values: object, **named: object) -> Step[Any]:
    """Check a call's arguments. Any error but UsageError would be held against the program."""
    try:
        arguments = signature_of(kind).bind(*values, **named).arguments
    except TypeError as error:
        raise UsageError(f"{kind.name}(): {error}.") from None
    for name, value in arguments.items():
        # A script leaves a key empty to mean its default, but in a call None is more likely a slip.
        if value is None and kind.model_fields[name].default not in (None, {}, ()):
            raise UsageError(f"{name} cannot be None.")
    return from_arguments(kind, arguments)


def _read_step(written: object) -> Step[Any]:
    if isinstance(written, Step):
        return written
    calls = {written: None} if isinstance(written, str) else written
    if not (isinstance(calls, Mapping) and calls):
        raise UsageError("A step names a call, as in `press: ENTER`.")
    (word, arguments), *others = calls.items()
    if (name := matching(str(word), steps_by_name())) is None:
        raise mistake_at([word], unknown("step", str(word), steps_by_name()))
    if others:
        raise mistake_at([others[0][0]], _why_not_beside(name, str(others[0][0])))
    return _reader(name).validate_python({word: {} if arguments is None else arguments})[word]


def _why_not_beside(name: str, key: str) -> str:
    """What to do about a second key in the step of that name."""
    parameters = list(signature_of(steps_by_name()[name]).parameters)
    if (parameter := matching(key, parameters[1:])) and not matching(key, steps_by_name()):
        return (
            f"Put it inside the step, as in `{name}: {{{parameters[0]}: ..., {parameter}: ...}}`."
        )
    return "A step is one call. Start another with `- `."


@cache
def _reader(name: str) -> TypeAdapter[dict[str, Step[Any]]]:
    """Reads a step under its key, so that a mistake's place includes that key."""
    return TypeAdapter(cast(Any, dict)[str, steps_by_name()[name]])


WrittenStep: TypeAlias = Annotated[
    Step[Any], PlainValidator(_read_step), PlainSerializer(lambda step: {step.name: step.written()})
]
"""A step as a script writes it: its name, and under that its arguments."""


def walk(steps: Sequence[Step[Any]]) -> Iterator[Step[Any]]:
    """Every step, those within others too."""
    for step in steps:
        yield step
        yield from walk(step.parts())
