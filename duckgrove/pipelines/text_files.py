"""Settings and SQL files, as an editor or PowerShell saved them."""

import codecs
from pathlib import Path

from duckgrove.errors import GroveError


def read_text(path: Path, label: str) -> str:
    """Read a file. `label` is its name in messages."""
    return decode(path.read_bytes(), label).replace("\r", "\n")


def decode(content: bytes, label: str) -> str:
    """Return UTF-8 or marked UTF-16 as text, with plain line ends."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise GroveError(f"{label} is not UTF-8 text. Save it as UTF-8.") from None
