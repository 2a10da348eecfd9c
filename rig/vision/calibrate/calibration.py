"""All that has been learnt of one bench's picture, and the file that keeps it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rig.errors import UsageError
from rig.userfiles import read_text, write_file
from rig.vision.geometry import DEGREES, Floats, Geometry, Sampler
from rig.vision.read.reader import Reader
from rig.vision.response import SHARPEN_SHAPE, SMEAR_TAPS, NoiseModel, Response

FORMAT = 2
_SHARPEN_TAPS = SHARPEN_SHAPE[0] * SHARPEN_SHAPE[1]
_LEAST_RANGE = 10
_CURE = "Run `rig calibrate` to make a new one."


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

    @property
    def corners(self) -> Floats:
        return self.geometry.corners

    @property
    def tells_bright(self) -> bool:
        """Whether BRIGHT white can be told from plain white."""
        plain, bright = self.response.palette[[7, 15], 0]
        return bool(bright - plain > 4 * self.response.luma_tolerance)

    def reader(self) -> Reader:
        return Reader(Sampler(self.geometry, self.field), self.response)


_Number = Annotated[float, Field(ge=-1e5, le=1e5)]
_Positive = Annotated[float, Field(gt=0, le=1e3)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[2]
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


def read_calibration(path: Path) -> Calibration:
    try:
        values = _migrated(json.loads(read_text(path)))
        if isinstance(values, dict) and values.get("format", FORMAT) != FORMAT:
            raise UsageError(
                f"{path} has format {values['format']!r:.20}; this rig reads 1 and {FORMAT}. "
                f"{_CURE}"
            )
        file = _File.model_validate(values)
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
    return Calibration(file.size, geometry, response, file.field, file.noisy, file.latency_s)


def _migrated(values: object) -> object:
    """Format 1 also had `strokes`, a filter for drawing characters as the video would."""
    if not isinstance(values, dict) or values.get("format") != 1:
        return values
    return {key: value for key, value in values.items() if key != "strokes"} | {"format": FORMAT}


def _flaw(file: _File, geometry: Geometry) -> str | None:
    """Values that are each in range, but with which nothing could be read."""
    if not geometry.is_sound:
        return "its corners make no paper"
    if np.ptp(np.array(file.palette)[:, 0]) < _LEAST_RANGE:
        return "its palette has no range"
    for name in ("sharpen", "smear_across", "smear_down"):
        if not 0.2 < sum(getattr(file, name)) < 5:
            return f"{name} does not add up to about 1"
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
    values = {
        "format": FORMAT,
        "size": calibration.size,
        "field": calibration.field,
        "noisy": calibration.noisy,
        **{key: np.asarray(value, float).round(5).tolist() for key, value in numbers.items()},
    }
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
