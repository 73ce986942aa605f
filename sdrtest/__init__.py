"""Sufficient dimension reduction: how many linear combinations does a response need?

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sdrtest.api import *  # noqa: F403
    from sdrtest.presentation.transformer import SDRTransformer as SDRTransformer
else:

    def __getattr__(name: str) -> object:
        if name == "SDRTransformer":
            return import_module("sdrtest.presentation.transformer").SDRTransformer
        if name in ("datasets", "simulate"):
            return import_module(f"sdrtest.{name}")
        if name == "__all__" or not name.startswith("_"):
            api = import_module("sdrtest.api")
            globals().update({public: getattr(api, public) for public in ["__all__", *api.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'sdrtest' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*import_module("sdrtest.api").__all__, "__version__"]


__version__ = "0.1.0"
