"""Writes one runner's events, a JSON object a line, where events.rs reads them."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from types import FunctionType

from atlasbot_attach import FINDER, hide_recorders

# These are bound now, because tests replace these with mocks.
_getpid, _encode = os.getpid, json.JSONEncoder().encode

MESSAGE_LIMIT = 8000
_LIBRARY = os.path.dirname(os.__file__)

# The modules that call a test, judge it or report it.
RUNNER_MODULES = (
    "_pytest.main",
    "_pytest.python",
    "_pytest.reports",
    "_pytest.runner",
    "_pytest.unittest",
    "_pytest.assertion.rewrite",
    "pytest",
    "unittest.case",
    "unittest.result",
    "unittest.runner",
    "unittest.suite",
)


class EventLog:
    """The record of one session. Sessions that its tests start are part of those tests."""

    @classmethod
    def claim(cls, runner: str) -> EventLog | None:
        folder = os.environ.get("ATLASBOT_RESULTS")
        return cls(folder, runner) if folder else None

    def __init__(self, folder: str, runner: str) -> None:
        self.roots = os.environ.get("ATLASBOT_IMPORT_ROOTS", "").split(os.pathsep)
        self.show_recorders = hide_recorders()
        self.pid = _getpid()
        path = os.path.join(folder, f"{os.urandom(8).hex()}.events")
        # The file is unbuffered, so that a process which dies has said how far it got.
        self.file = open(path, "ab", buffering=0)  # noqa: SIM115
        self.write("start", runner=runner)

    def write(self, event: str, message: str | None = None, **fields: object) -> None:
        if _getpid() != self.pid:
            return  # A test forked, and the child came back into the runner.
        if message:
            fields["message"] = message[-MESSAGE_LIMIT:]
        line = _encode(
            {"event": event, **{key: _valid(value) for key, value in fields.items()}}
        )
        self.file.write(line.encode() + b"\n")

    def close(self) -> None:
        if self.file.closed:
            return
        for name, module in list(sys.modules.items()):
            path = _file_of(module)
            if path and self.is_foreign(name, path):
                self.write("foreign", name=name, file=path)
                break
        for name, path in _runner_functions():
            is_ours = any(
                root and path.startswith(root + os.sep) for root in self.roots
            )
            if is_ours and "-packages" not in path:
                self.write("patched", name=name, file=path)
        # With pytest-xdist, other processes import the code under test.
        if "xdist.dsession" not in sys.modules:
            for path in map(_file_of, list(sys.modules.values())):
                if path and "-packages" not in path and not path.startswith(_LIBRARY):
                    self.write("loaded", file=path)
        self.write("end")
        self.file.close()
        self.show_recorders()

    def is_foreign(self, name: str, path: str) -> bool:
        """Whether the checkout has this module too, with other contents than those imported."""
        parts = name.split(".")
        if parts[0] in getattr(sys, "stdlib_module_names", ()) or not path.endswith(
            ".py"
        ):
            return False
        if os.path.basename(path) == "__init__.py":
            parts.append("__init__")
        roots = [root for root in self.roots if root]
        if any(os.path.realpath(path).startswith(root + os.sep) for root in roots):
            return False
        # A folder of scripts that happens to share a package's name is not a copy of it.
        top = [parts[0], "__init__.py"] if len(parts) > 1 else [f"{name}.py"]
        roots = [root for root in roots if os.path.isfile(os.path.join(root, *top))]
        twins = (os.path.join(root, *parts) + ".py" for root in roots)
        return any(
            os.path.isfile(twin) and _read(twin) != _read(path) for twin in twins
        )


class SkipList:
    """The test functions and the files that this run leaves out."""

    def __init__(self) -> None:
        listed = _read(os.path.join(FINDER.folder, "skipped.json"))
        self.names = set(json.loads(listed or "[]"))

    def has(self, place: dict[str, str]) -> bool:
        file, function = place.get("file"), place["name"].partition("[")[0]
        return file in self.names or f"{file}::{function}" in self.names


def _runner_functions() -> Iterator[tuple[str, str]]:
    """Each function that stands in a runner's modules and classes, with its source file."""
    for module_name in RUNNER_MODULES:
        members = getattr(sys.modules.get(module_name), "__dict__", {})
        for name, member in list(members.items()):
            is_class = isinstance(member, type) and member.__module__ == module_name
            inner = (
                [(f"{name}.{key}", value) for key, value in vars(member).items()]
                if is_class
                else []
            )
            for label, value in [(name, member), *inner]:
                if isinstance(value, (classmethod, staticmethod)):
                    value = value.__func__
                if isinstance(value, FunctionType):
                    yield label, value.__code__.co_filename


def _file_of(module: object) -> str | None:
    try:
        # Asking the module itself would load a lazy one.
        path = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return path if isinstance(path, str) else None


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def _valid(value: object) -> object:
    """Replaces lone surrogates, which JSON readers refuse."""
    return (
        value.encode("utf-8", "replace").decode() if isinstance(value, str) else value
    )
