"""A trained model, and the bytes that a model row keeps it in."""

import zlib
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgpack
import numpy as np

from duckgrove.errors import GroveError
from duckgrove.udf.arrays import Array

FORMAT_VERSION = 1


class Feature(NamedTuple):
    """One input column. A category is coded by its place in `values`."""

    name: str
    type: str
    kind: Literal["number", "category", "ordered"]
    values: tuple[str, ...] = ()
    # Levels of an enum that no training row had.
    absent: tuple[int, ...] = ()
    # Whether NaN or infinity stood for a missing value, so that SQL must look out for it.
    has_nan: bool = False


@dataclass
class Model:
    """What was learned for one group. Only a model whose status is 'ok' can score."""

    algorithm: str
    task: Literal["classifier", "regressor"]
    target: str
    target_type: str
    options: dict[str, Any]
    group_by: tuple[str, ...]
    key: tuple[str | None, ...]
    status: str = "ok"
    features: tuple[Feature, ...] = ()
    classes: tuple[str, ...] = ()
    # The naive answer: each class's number of training rows, or the target's mean.
    baseline: tuple[float, ...] = ()
    arrays: dict[str, Array] = field(default_factory=dict)
    rows: int = 0
    rows_with_a_target: int = 0

    @property
    def is_fitted(self) -> bool:
        return self.status == "ok"

    def to_bytes(self) -> bytes:
        return pack(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes | None, version: int | None) -> "Model":
        fields = unpack(data, version)
        if fields["task"] == "recommender":
            raise GroveError(
                "This model is a recommender. Use `recommend`, `similar_items` or "
                "`evaluate_recommender`."
            )
        if fields.keys() != cls.__annotations__.keys():
            raise damaged()
        fields["features"] = tuple(Feature(*feature) for feature in fields["features"])
        return cls(**fields)


def pack(fields: dict[str, Any]) -> bytes:
    """Write plain values and arrays as MessagePack, behind a checksum."""
    body = msgpack.packb(fields, default=_pack_array)
    return zlib.crc32(body).to_bytes(4, "little") + body


def unpack(data: bytes | None, version: int | None) -> dict[str, Any]:
    """Read what `pack` wrote; lists come back as tuples. No code is ever run."""
    if version is not None and version > FORMAT_VERSION:
        raise GroveError(
            f"This model has format {version}, and this duckgrove reads up to {FORMAT_VERSION}. "
            "Upgrade duckgrove, or train the model again."
        )
    body = memoryview(data or b"")[4:]
    if not data or not body or zlib.crc32(body) != int.from_bytes(data[:4], "little"):
        raise damaged()
    return msgpack.unpackb(body, ext_hook=_unpack_array, use_list=False)


def damaged() -> GroveError:
    return GroveError("This model row is damaged. Restore it from a copy, or train it again.")


def _pack_array(array: Array) -> msgpack.ExtType:
    layout = array.dtype.descr if array.dtype.names else array.dtype.str
    return msgpack.ExtType(0, msgpack.packb([layout, array.shape, array.tobytes()]))


def _unpack_array(_code: int, data: bytes) -> Array:
    layout, shape, content = msgpack.unpackb(data)
    kind = layout if isinstance(layout, str) else [tuple(part) for part in layout]
    return np.frombuffer(content, np.dtype(kind)).reshape(shape)
