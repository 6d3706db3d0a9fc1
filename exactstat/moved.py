"""The migration for stored pickles that name a class by a module which it has since left."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# For each module that format 1 names, the present one and the classes that went there.
_MOVED = {
    "mnb.hankel": ("distributions.mixing.hankel", ["Witness"]),
    "symbolic.catalogue": ("catalogue", []),
    "symbolic.catalogue.erratum": ("catalogue.erratum", ["Witness"]),
    "symbolic.catalogue.formula": ("catalogue.formula", ["Comparison", "Display", "Step"]),
    "symbolic.catalogue.prose": ("catalogue.prose", ["Prose"]),
    "symbolic.catalogue.registry": ("catalogue.registry", ["UnknownName"]),
}


class _FormerModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        home, classes = _MOVED[self.__name__.removeprefix("exactstat.")]
        if name not in classes:
            raise AttributeError(name)
        return getattr(import_module(f"exactstat.{home}"), name)


for _name in _MOVED:
    sys.modules[f"exactstat.{_name}"] = _FormerModule(f"exactstat.{_name}")
