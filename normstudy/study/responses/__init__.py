"""The response types. Each module here defines one subclass of `Scale`, which registers itself."""

from importlib import import_module
from pkgutil import iter_modules

from normstudy.study.responses.base import AnyScale, Response, Scale

__all__ = ["AnyScale", "Response", "Scale"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
