"""A pytest plugin that records each test's result."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from atlasbot_events import EventLog, SkipList

if TYPE_CHECKING:
    import pytest

NO_TESTS_COLLECTED = 5


def attach(config_module: Any) -> None:
    """Joins pytest's own plugins, which load even where autoloading is off."""
    config_module.default_plugins += (__name__,)


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """The earliest hook: a conftest.py that fails or exits loads after it."""
    stops_early = "ATLASBOT_STOP_EARLY" in os.environ
    log = EventLog.claim("pytest")
    if log is not None:
        pluginmanager.register(recorder(log, stops_early))


def leave_default_plugins(config: pytest.Config) -> None:
    """A session that a test starts, as with pytester, gets only pytest's own plugins."""
    module: Any = sys.modules["_pytest.config"]
    plugins = module.default_plugins
    module.default_plugins = tuple(name for name in plugins if name != __name__)
    config.add_cleanup(lambda: setattr(module, "default_plugins", plugins))


def keep_going(config: pytest.Config) -> None:
    """One failure must not hide the results of the tests after it."""
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True


def stop_early(config: pytest.Config) -> None:
    """One failure is enough to catch a mutant, and nobody reads its traceback."""
    config.option.maxfail = 1
    config.option.tbstyle = "native"


def keep_workers_going(config: pytest.Config) -> None:
    """The workers of pytest-xdist read the arguments for themselves."""
    given = config.invocation_params
    arguments = list(given.args)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    arguments[end:end] = ["--maxfail=0", "--continue-on-collection-errors"]
    config.invocation_params = type(given)(
        args=tuple(arguments), plugins=given.plugins, dir=given.dir
    )


def recorder(log: EventLog, stops_early: bool) -> object:
    import pytest  # Still half imported when this module loads.

    class Recorder:
        def __init__(self) -> None:
            self.root = ""
            self.has_failed = False
            self.skipped = SkipList()
            self.files: dict[str, str] = {}
            self.reports: dict[str, list[pytest.TestReport]] = {}

        @pytest.hookimpl(hookwrapper=True)
        def pytest_load_initial_conftests(
            self, early_config: pytest.Config
        ) -> Generator[None, Any, None]:
            early_config.add_cleanup(log.close)
            leave_default_plugins(early_config)
            failure = (yield).excinfo
            if failure is not None:
                path = getattr(failure[1], "path", None)
                log.write("load_error", str(failure[1]), file=path and str(path))
                log.close()

        @pytest.hookimpl(tryfirst=True)
        def pytest_configure(self, config: pytest.Config) -> None:
            self.root = str(
                getattr(config, "rootpath", None) or vars(config)["rootdir"]
            )
            keep_going(config)
            if stops_early:
                stop_early(config)

        @pytest.hookimpl(optionalhook=True)
        def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
            keep_workers_going(config)

        # pytest before 7 has no such argument, and collects the skipped files too.
        if hasattr(pytest, "version_tuple"):

            def pytest_ignore_collect(self, collection_path: object) -> bool | None:
                return str(collection_path) in self.skipped.names or None

        def pytest_itemcollected(self, item: pytest.Item) -> None:
            self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            items[:] = [
                item for item in items if not self.skipped.has(self.place(item.nodeid))
            ]

        def pytest_sessionfinish(self, session: pytest.Session) -> None:
            """A session whose tests were all left out must not end `a && b` early."""
            self.has_failed = session.testsfailed > 0
            if self.skipped.names and session.exitstatus == NO_TESTS_COLLECTED:
                session.exitstatus = 0

        @pytest.hookimpl(tryfirst=True)
        def pytest_unconfigure(self) -> None:
            """The fixtures are torn down by now, and the rest takes a quarter of a short run."""
            if stops_early and self.has_failed:
                log.write("end")
                os._exit(1)

        def pytest_collectreport(self, report: pytest.CollectReport) -> None:
            if report.failed:
                file = self.place(report.nodeid)["file"]
                log.write("load_error", report.longreprtext, file=file)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            log.write("begin", **self.place(nodeid))

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            self.reports.setdefault(report.nodeid, []).append(report)
            # A worker of pytest-xdist that crashed reports no teardown.
            if report.when not in ("setup", "call"):
                self.record(self.reports.pop(report.nodeid))

        def record(self, reports: list[pytest.TestReport]) -> None:
            outcome, message = judge(reports)
            if outcome == "rerun":
                return
            place = self.place(reports[0].nodeid)
            source, index, _ = reports[0].location
            is_here = os.path.normpath(os.path.join(self.root, source)) == place["file"]
            line = index + 1 if is_here and index is not None and index >= 0 else None
            log.write("test", message, outcome=outcome, line=line, **place)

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
    # pytest-rerunfailures has an outcome of its own for an attempt that it repeats.
    last = [report for report in reports if report.when in ("setup", "call")][-1:]
    if last and str(last[0].outcome) == "rerun":
        return "rerun", None
    has_passed = last and last[0].when == "call" and last[0].passed
    return "passed" if has_passed else "skipped", None
