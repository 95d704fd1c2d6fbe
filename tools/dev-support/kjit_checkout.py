"""Finds kjit's native module in the build folder. tools/dev copies this into build/venv."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class NativeModuleFinder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name != "kjit._native":
            return None
        return PathFinder.find_spec(name, [os.path.realpath(f"{sys.prefix}/../python/kjit")])


sys.meta_path.insert(0, NativeModuleFinder())
