"""Loaded models, held under a small key so that SQL need not copy them to every row."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from duckgrove.errors import GroveError
from duckgrove.udf.models.model import damaged

_BUDGET_BYTES = 256 << 20
# A query may still be running on whatever was used this recently, so it stays, budget or not.
_IN_USE_SECONDS = 120


@dataclass
class _Entry:
    value: Any
    size: int
    used_at: float


_entries: dict[str, _Entry] = {}
_lock = threading.Lock()


def remember(contents: Iterable[bytes], load: Callable[[], Any]) -> str:
    """Return the key of what `load` makes from `contents`, loading it unless it is held."""
    digest, size = hashlib.sha256(), 0
    for content in contents:
        digest.update(content)
        size += len(content)
    key = digest.hexdigest()[:24]
    with _lock:
        now = time.monotonic()
        if key not in _entries:
            try:
                _entries[key] = _Entry(load(), size, now)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise damaged() from error
        _entries[key].used_at = now
        held = sum(entry.size for entry in _entries.values())
        for old_key, entry in sorted(_entries.items(), key=lambda item: item[1].used_at):
            if held <= _BUDGET_BYTES or now - entry.used_at < _IN_USE_SECONDS:
                break
            held -= _entries.pop(old_key).size
    return key


def recall(key: str) -> Any:
    """Return what `remember` loaded."""
    entry = _entries.get(key)
    if entry is None:
        raise GroveError("The query paused so long that its model was unloaded. Run it again.")
    entry.used_at = time.monotonic()
    return entry.value
