#!/usr/bin/env python3
"""Reviews real releases of published projects, with no settings and no model.

The change from one release to the next must be VERIFIED. The same change with a
one-line slip must be blocked by a finding that names the test which catches it.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from urllib.request import urlopen


def download(url: str) -> bytes:
    with urlopen(url, timeout=120) as response:
        return bytes(response.read())


def pypi(name: str, version: str) -> str:
    index = f"https://pypi.org/simple/{name}/"
    pattern = rf'href="([^"#]*-{re.escape(version)}\.tar\.gz)'
    return urljoin(index, re.findall(pattern, download(index).decode())[0])


def crates(name: str, version: str) -> str:
    return f"https://static.crates.io/crates/{name}/{name}-{version}.crate"


def npm(name: str, version: str) -> str:
    return f"https://registry.npmjs.org/{name}/-/{name.split('/')[-1]}-{version}.tgz"


@dataclass(frozen=True)
class Slip:
    path: str
    right: str
    wrong: str
    caught_by: str


@dataclass(frozen=True)
class Project:
    name: str
    locate: Callable[[str, str], str]
    old: str
    new: str
    slip: Slip


PROJECTS = [
    Project(
        "cachetools",
        pypi,
        "6.0.0",
        "6.1.0",
        Slip(
            "src/cachetools/__init__.py",
            "self.__currsize + size > maxsize",
            "self.__currsize + size >= maxsize",
            "test_insert",
        ),
    ),
    Project(
        "humanize",
        pypi,
        "4.11.0",
        "4.12.0",
        Slip(
            "src/humanize/filesize.py",
            "1024 if (gnu or binary)",
            "1024 if (gnu and binary)",
            "test_naturalsize",
        ),
    ),
    Project(
        "semver",
        crates,
        "1.0.26",
        "1.0.27",
        Slip(
            "src/eval.rs",
            "if ver.minor != minor {",
            "if ver.minor < minor {",
            "test_wildcard",
        ),
    ),
    Project(
        "shlex",
        crates,
        "1.2.1",
        "1.3.0",
        Slip("src/bytes.rs", "self.line_no += 1;", "self.line_no += 2;", "test_lineno"),
    ),
    Project(
        "@fastify/error",
        npm,
        "4.1.0",
        "4.2.0",
        Slip("index.js", "statusCode = 500", "statusCode = 400", "Create error"),
    ),
    Project(
        "@fastify/merge-json-schemas",
        npm,
        "0.2.0",
        "0.2.1",
        Slip(
            "lib/resolvers.js",
            "Math.min(...values)",
            "Math.max(...values)",
            "should merge different maxItems values",
        ),
    ),
]


@dataclass(frozen=True)
class Review:
    receipt: dict[str, Any]
    seconds: float

    @property
    def blocking(self) -> list[str]:
        return [
            f"{finding['title']}\n{finding['body']}"
            for finding in self.receipt["findings"]
            if finding["severity"] in ("CRITICAL", "HIGH")
        ]

    def __str__(self) -> str:
        status, blocking = self.receipt["status"], len(self.blocking)
        return f"{status}, {blocking} blocking, {self.seconds:.0f} s"


class Repository:
    """A git repository that holds one project's releases, one commit each."""

    def __init__(self, folder: Path, binary: Path) -> None:
        self.folder, self.binary, self.tree = folder, binary, folder / "repository"
        self.tree.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments: str) -> None:
        identity = ["-c", "user.name=author", "-c", "user.email=author@example.com"]
        subprocess.run(["git", *identity, *arguments], cwd=self.tree, check=True)

    def commit(self, message: str) -> None:
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--message", message)

    def release(self, project: Project, version: str) -> None:
        self.git("rm", "-r", "--quiet", "--ignore-unmatch", ".")
        unpacked = self.folder / version
        archive = io.BytesIO(download(project.locate(project.name, version)))
        with tarfile.open(fileobj=archive) as tar:
            tar.extractall(unpacked, filter="data")
        (top,) = unpacked.iterdir()
        # Archives give every file one date, and git would take equal sizes for no change.
        shutil.copytree(top, self.tree, dirs_exist_ok=True, copy_function=shutil.copy)
        self.commit(f"Release {version}")

    def introduce(self, slip: Slip) -> None:
        path = self.tree / slip.path
        source = path.read_text()
        if slip.right not in source:
            sys.exit(f"{slip.path} does not contain `{slip.right}`")
        path.write_text(source.replace(slip.right, slip.wrong, 1))
        self.commit("Tidy up")

    def review(self, name: str) -> Review:
        environment = {
            variable: value
            for variable, value in os.environ.items()
            if not variable.startswith("ATLASBOT_")
            and not variable.endswith("_API_KEY")
        }
        environment["ATLASBOT_DATA_DIR"] = str(self.folder / "data")
        environment["XDG_CONFIG_HOME"] = str(self.folder / "config")
        command = [str(self.binary), "review", "--base", "main", "--format", "json"]
        start = time.monotonic()
        done = subprocess.run(
            command, cwd=self.tree, env=environment, capture_output=True, check=False
        )
        if done.returncode not in (0, 1) or not done.stdout:
            sys.exit(done.stderr.decode())
        (self.folder / f"{name}.json").write_bytes(done.stdout)
        return Review(json.loads(done.stdout), time.monotonic() - start)


def trial(project: Project, repository: Repository) -> bool:
    """Prints one row of the table, and says whether both reviews were right."""
    repository.release(project, project.old)
    repository.git("switch", "--quiet", "--create", "change")
    repository.release(project, project.new)
    real = repository.review("real")
    repository.introduce(project.slip)
    slipped = repository.review("slipped")

    is_named = any(project.slip.caught_by in finding for finding in slipped.blocking)
    is_right = (
        real.receipt["status"] == "VERIFIED"
        and slipped.receipt["status"] == "UNVERIFIED"
        and is_named
    )
    cells = [
        f"{project.name} {project.old} to {project.new}",
        str(real),
        str(slipped),
        f"`{project.slip.caught_by}`" if is_named else "none",
        "yes" if is_right else "NO",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the atlasbot binary")
    parser.add_argument("names", nargs="*", help="only these projects")
    parser.add_argument("--keep", type=Path, help="a new folder to leave receipts in")
    arguments = parser.parse_args()
    unknown = set(arguments.names) - {project.name for project in PROJECTS}
    if unknown:
        parser.error(f"no such project: {', '.join(sorted(unknown))}")

    print("| Project | Real change | With a slip | Test named | Right |")
    print("|---|---|---|---|---|")
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        for project in PROJECTS:
            if project.name in arguments.names or not arguments.names:
                folder = Path(arguments.keep or temporary).resolve() / project.name
                repository = Repository(folder, arguments.binary.resolve())
                results.append(trial(project, repository))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
