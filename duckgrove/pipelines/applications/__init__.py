"""The ready applications: each module here defines one, as `APPLICATION`."""

import pkgutil
from importlib import import_module

from duckgrove.pipelines.application import Application


def all_applications() -> dict[str, Application]:
    """Return the applications by name."""
    modules = (
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {module.APPLICATION.name: module.APPLICATION for module in modules}
