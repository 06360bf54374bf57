"""A pytest plugin that records each test's result."""

from __future__ import annotations

import os
from types import ModuleType
from typing import TYPE_CHECKING

from atlasbot_journal import Journal

if TYPE_CHECKING:
    import pytest


def attach(config_module: ModuleType) -> None:
    """Loads this module with pytest's own plugins, which turning off autoloading leaves alone."""
    config_module.default_plugins += (__name__,)


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """The earliest hook: a conftest.py that fails or exits as it loads comes after it."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        return
    journal = Journal.claim("pytest")
    if journal is not None:
        pluginmanager.register(recorder(journal))


def recorder(journal: Journal) -> object:
    import pytest  # Still half imported when this module loads.

    class Recorder:
        def __init__(self) -> None:
            self.root = ""
            self.files: dict[str, str] = {}
            self.reports: dict[str, list[pytest.TestReport]] = {}

        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(self, early_config: pytest.Config) -> object:
            early_config.add_cleanup(journal.close)
            failure = (yield).excinfo
            if failure is not None:
                error = failure[1]
                path = getattr(error, "path", None)
                journal.write("load_error", file=path and str(path), message=str(error))
                journal.close()

        @pytest.hookimpl(trylast=True)
        def pytest_configure(self, config: pytest.Config) -> None:
            self.root = str(getattr(config, "rootpath", None) or config.rootdir)
            # One failure must not hide the results of the tests after it.
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

        def pytest_itemcollected(self, item: pytest.Item) -> None:
            self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            if report.failed:
                file = self.place(report.nodeid)["file"]
                journal.write("load_error", file=file, message=report.longreprtext)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            journal.write("begin", **self.place(nodeid))

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            reports = self.reports.setdefault(report.nodeid, [])
            reports.append(report)
            # A worker of pytest-xdist that crashed reports no teardown.
            if report.when not in ("setup", "call"):
                self.record(self.reports.pop(report.nodeid))

        def record(self, reports: list[pytest.TestReport]) -> None:
            outcome, message = judge(reports)
            defined_in, line, _ = reports[0].location
            place = self.place(reports[0].nodeid)
            is_here = os.path.normpath(os.path.join(self.root, defined_in)) == place["file"]
            line = line + 1 if is_here and line is not None and line >= 0 else None
            journal.write("test", outcome=outcome, line=line, message=message, **place)

        def place(self, nodeid: str) -> dict[str, str]:
            file, _, name = nodeid.partition("::")
            file = self.files.get(nodeid) or os.path.join(self.root, file)
            return {"file": file, "name": name or os.path.basename(file)}

    return Recorder()


def judge(reports: list[pytest.TestReport]) -> tuple[str, str | None]:
    """Folds the reports of a test's phases and subtests into one outcome."""
    for report in reports:
        if report.failed:
            return "failed" if report.when == "call" else "errored", report.longreprtext
    if any(hasattr(report, "wasxfail") for report in reports):
        return "expected_failure", None
    calls = [report for report in reports if report.when == "call"]
    return "passed" if calls and calls[-1].passed else "skipped", None
