"""Files in raw/ that feed no source, though their names suggest that they were meant to."""

import re

from duckgrove.pipelines.names import near_miss
from duckgrove.pipelines.project import SETTINGS_FILE, Project

# What an export's name gains from a date or from being copied: sales_2024_04, sales (1).
_NUMBERED = r"[\W_]*(copy|副本|[^\W\d_]{0,9}[\W_]*\d).*"


def misnamed(project: Project, source: str) -> str | None:
    """For a source that has no file, point to one that is named almost like it."""
    similar = near_miss(source, _spare(project))
    if similar is None or _numbered(project, source)[1:]:
        return left_beside(project, source)
    return (
        f"If {project.relative(project.raw[similar].path)} holds {source}, rename it, or set "
        f'file = "{similar}" under [sources.{source}] in {SETTINGS_FILE}.'
    )


def left_beside(project: Project, source: str) -> str | None:
    """Point to further exports of a source, which count only inside its folder."""
    files = [project.relative(project.raw[name].path) for name in _numbered(project, source)]
    if not files:
        return None
    listed = ", ".join(files[:3]) + (", ..." if files[3:] else "")
    return (
        f"{listed} {'are' if files[1:] else 'is'} not counted in {source}. To load several exports "
        f"as one, put them all in the folder raw/{_stem(project, source)}/."
    )


def _stem(project: Project, source: str) -> str:
    mapping = project.mappings.get(source)
    own = project.find_raw((mapping and mapping.file) or source)
    return own.name if own else source


def _numbered(project: Project, source: str) -> list[str]:
    pattern = re.escape(_stem(project, source)) + _NUMBERED
    return [name for name in _spare(project) if re.fullmatch(pattern, name, re.IGNORECASE)]


def _spare(project: Project) -> list[str]:
    mappings = project.mappings.values()
    used = map(project.find_raw, [*project.application_of, *(m.file for m in mappings if m.file)])
    names = {raw.name for raw in used if raw}
    queries = " ".join(mapping.query or "" for mapping in mappings).lower()
    return [name for name in project.raw if name not in names and name.lower() not in queries]
