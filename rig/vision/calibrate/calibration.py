"""All that has been learnt of one bench's picture, and the file that keeps it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rig.errors import UsageError
from rig.spectrum.cells import HEIGHT
from rig.spectrum.display import BORDER_PX
from rig.userfiles import read_text, write_file
from rig.vision.geometry import DEGREES, MARGIN, Floats, Geometry
from rig.vision.imitation import BLUR_SHAPE, ERROR_TERMS, PHASE_TERMS, Imitation
from rig.vision.read.bands import BorderShown
from rig.vision.read.drift import NO_DRIFT, Drift, Follower
from rig.vision.response import SHARPEN_SHAPE, SMEAR_TAPS, NoiseModel, Response

FORMAT = 5
_UNMEASURED_FORMAT, _BORDERLESS_FORMAT = 2, 4
_FORMATS_READ = (1, _UNMEASURED_FORMAT, _BORDERLESS_FORMAT, FORMAT)
_SHARPEN_TAPS = SHARPEN_SHAPE[0] * SHARPEN_SHAPE[1]
_LEAST_RANGE = 10
_CURE = "Run `rig calibrate` to make a new one."


_SHARPER = (
    "A sharper picture would cure that: a larger size, less compression, no sharpening in the "
    "grabber, or a better-focused camera"
)


class Acuity(NamedTuple):
    """The changes to the test card that a bench's video was found to show."""

    pixels: bool
    """One pixel, where ink and paper are two or more colour numbers apart."""
    characters: bool
    colours: bool
    bright: bool

    def shortfall(self, in_pixels: bool = True, in_bright: bool = True) -> str | None:
        """Why it cannot pass a golden screen that asks for so much, with the cure."""
        less = 'or ask for less with detail="characters"'
        if not self.characters:
            return f"it cannot show one wrong character. {_SHARPER}"
        if not self.colours:
            return "it cannot show one wrong colour. Turn the grabber's saturation up"
        if in_pixels and not self.pixels:
            return f"it cannot show one wrong pixel. {_SHARPER}; {less}"
        if in_bright and not self.bright:
            return f"it cannot show BRIGHT. Turn the grabber's brightness down, {less}"
        return None

    def __str__(self) -> str:
        if shortfall := self.shortfall():
            return f"A golden screen gets no verdict on this video, since {shortfall}."
        return "The video shows one wrong pixel, character, colour or BRIGHT."


class Measurement(NamedTuple):
    """What golden screens need to know of a bench's video."""

    imitation: Imitation
    acuity: Acuity
    border: BorderShown | None = None
    """None if it is from a file of an older format."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where a bench's picture is, what its video does to it, and how late it comes."""

    size: tuple[int, int]
    """The frames' width and height."""
    geometry: Geometry
    response: Response
    field: int | None
    """Where frames weave two of the Spectrum's: 0 if the even lines are the newer, else 1."""
    noisy: bool
    """Whether frames always differ a little, so that two equal ones are one frame sent twice."""
    latency_s: float
    """The longest from the start of a Spectrum frame to the arrival of its picture."""
    measure: Callable[[], Measurement] | None = None
    """None if it is from a file of an older format, and has yet to be measured."""

    @property
    def corners(self) -> Floats:
        return self.geometry.corners

    @property
    def tells_bright(self) -> bool:
        """Whether BRIGHT white can be told from plain white."""
        plain, bright = self.response.palette[[7, 15], 0]
        return bool(bright - plain > 4 * self.response.luma_tolerance)

    def reader(self, drift: Drift = NO_DRIFT) -> Follower:
        return Follower(self.geometry, self.field, self.response, drift)


_Number = Annotated[float, Field(ge=-1e5, le=1e5)]
_Positive = Annotated[float, Field(gt=0, le=1e3)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[2, 4, 5]
    size: tuple[Annotated[int, Field(gt=1)], Annotated[int, Field(gt=1)]]
    latency_s: Annotated[float, Field(ge=0, le=10)]
    field: Literal[0, 1] | None
    noisy: bool
    corners: list[tuple[_Number, _Number]] = Field(min_length=4, max_length=4)
    bend: list[tuple[_Number, _Number]] = Field(min_length=len(DEGREES), max_length=len(DEGREES))
    palette: list[tuple[_Number, _Number, _Number]] = Field(min_length=16, max_length=16)
    shading: list[_Number] = Field(min_length=len(DEGREES), max_length=len(DEGREES))
    sharpen: list[_Number] = Field(min_length=_SHARPEN_TAPS, max_length=_SHARPEN_TAPS)
    smear_across: list[_Number] = Field(min_length=SMEAR_TAPS, max_length=SMEAR_TAPS)
    smear_down: list[_Number] = Field(min_length=SMEAR_TAPS, max_length=SMEAR_TAPS)
    doubt: tuple[_Positive, _Positive, _Positive, _Positive, _Positive]
    luma_tolerance: _Positive
    chroma_tolerance: _Positive
    contrast_tolerance: _Positive


def _numbers(*shape: int) -> Any:
    count = math.prod(shape)
    return Field(min_length=count, max_length=count)


class _MeasuredFile(_File):
    line_gains: Annotated[list[_Positive], _numbers(HEIGHT + 2 * MARGIN)] | None
    blur: list[_Number] = _numbers(2, *BLUR_SHAPE)
    phases: list[_Number] = _numbers(2, *PHASE_TERMS)
    matched: list[_Number] = _numbers(3, *BLUR_SHAPE)
    errors: list[Annotated[float, Field(ge=0, le=1e5)]] = _numbers(*ERROR_TERMS)
    sees: list[Literal["pixels", "characters", "colours", "bright"]]

    def measurement(self) -> Measurement:
        imitation = Imitation(
            np.reshape(self.blur, (2, *BLUR_SHAPE)),
            np.reshape(self.phases, (2, *PHASE_TERMS)),
            np.reshape(self.matched, (3, *BLUR_SHAPE)),
            np.reshape(self.errors, ERROR_TERMS),
        )
        return Measurement(imitation, Acuity(*(name in self.sees for name in Acuity._fields)))


class _FileWithBorder(_MeasuredFile):
    border_px: list[Annotated[int, Field(ge=0, le=BORDER_PX)]] = _numbers(len(BorderShown._fields))

    def measurement(self) -> Measurement:
        return super().measurement()._replace(border=BorderShown(*self.border_px))


_FILES: dict[object, type[_File]] = {_BORDERLESS_FORMAT: _MeasuredFile, FORMAT: _FileWithBorder}


def read_calibration(path: Path) -> Calibration:
    try:
        values = _migrated(json.loads(read_text(path)))
        number = values.get("format", FORMAT) if isinstance(values, dict) else FORMAT
        if number not in _FORMATS_READ:
            raise UsageError(
                f"{path} has format {number!r:.20}; this rig reads 1, 2, 4 and {FORMAT}. {_CURE}"
            )
        file = _FILES.get(number, _File).model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        what = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "it is not a JSON object"
        raise UsageError(f"{path} is not a calibration ({what}). {_CURE}") from None
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UsageError(f"{path} is not a calibration (it is not JSON{where}). {_CURE}") from None
    geometry = Geometry(np.array(file.corners), np.array(file.bend))
    if flaw := _flaw(file, geometry):
        raise UsageError(f"{path} is not a calibration ({flaw}). {_CURE}")
    response = Response(
        palette=np.array(file.palette),
        shading=np.array(file.shading),
        sharpen=np.array(file.sharpen, np.float32).reshape(SHARPEN_SHAPE),
        smear_across=np.array(file.smear_across),
        smear_down=np.array(file.smear_down),
        noise_model=NoiseModel(*file.doubt),
        luma_tolerance=file.luma_tolerance,
        chroma_tolerance=file.chroma_tolerance,
        contrast_tolerance=file.contrast_tolerance,
    )
    measure = None
    if isinstance(file, _MeasuredFile):
        measure = cache(file.measurement)
        if file.line_gains:
            response = replace(response, line_gains=np.array(file.line_gains))
    return Calibration(
        file.size, geometry, response, file.field, file.noisy, file.latency_s, measure
    )


def _migrated(values: object) -> object:
    """Format 1 also had `strokes`, a filter for drawing characters as the video would."""
    if not isinstance(values, dict) or values.get("format") != 1:
        return values
    return {key: value for key, value in values.items() if key != "strokes"} | {
        "format": _UNMEASURED_FORMAT
    }


def _flaw(file: _File, geometry: Geometry) -> str | None:
    """Values that are each in range, but with which nothing could be read."""
    if not geometry.is_sound:
        return "its corners make no paper"
    if np.ptp(np.array(file.palette)[:, 0]) < _LEAST_RANGE:
        return "its palette has no range"
    for name in ("sharpen", "smear_across", "smear_down"):
        if not 0.2 < sum(getattr(file, name)) < 5:
            return f"{name} does not add up to about 1"
    if isinstance(file, _MeasuredFile):
        imitation = file.measurement().imitation
        if imitation.own_share.min() <= 0 or imitation.errors[1, :, 0].min() <= 0:
            return "its blur or its errors are those of no video"
    return None


def write_calibration(path: Path, calibration: Calibration) -> None:
    write_file(path, calibration_file(calibration))


def calibration_file(calibration: Calibration) -> bytes:
    response = calibration.response
    numbers = {
        "latency_s": calibration.latency_s,
        "corners": calibration.corners,
        "bend": calibration.geometry.bend,
        "palette": response.palette,
        "shading": response.shading,
        "sharpen": response.sharpen.ravel(),
        "smear_across": response.smear_across,
        "smear_down": response.smear_down,
        "doubt": response.noise_model,
        "luma_tolerance": response.luma_tolerance,
        "chroma_tolerance": response.chroma_tolerance,
        "contrast_tolerance": response.contrast_tolerance,
    }
    values: dict[str, object] = {
        "format": _UNMEASURED_FORMAT,
        "size": calibration.size,
        "field": calibration.field,
        "noisy": calibration.noisy,
        **{key: _rounded(value) for key, value in numbers.items()},
    }
    if calibration.measure:
        imitation, acuity, border = calibration.measure()
        values |= {
            "format": _BORDERLESS_FORMAT,
            "line_gains": None if response.line_gains is None else _rounded(response.line_gains),
            "blur": _rounded(imitation.blur.ravel()),
            "phases": _rounded(imitation.phases.ravel()),
            "matched": _rounded(imitation.matched.ravel()),
            "errors": _rounded(imitation.errors.ravel()),
            "sees": [name for name, is_seen in acuity._asdict().items() if is_seen],
        }
        if border is not None:
            values |= {"format": FORMAT, "border_px": border}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _rounded(numbers: object) -> object:
    return np.asarray(numbers, float).round(5).tolist()
