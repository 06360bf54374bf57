"""Records each test's result under unittest's text runner, which Django's runner uses too."""

from __future__ import annotations

import inspect
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from atlasbot_events import EventLog, SkipList

if TYPE_CHECKING:
    from unittest import TestCase, TestProgram, TestResult, TestSuite

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "expected_failure",
    "addUnexpectedSuccess": "failed",
}


def attach(main_module: Any) -> None:
    record_loading(main_module.TestProgram)
    record_running(main_module.runner.TextTestRunner)


def record_loading(program_class: Any) -> None:
    """Test modules load as the arguments are parsed, and may exit or raise there."""
    parse = program_class.parseArgs

    def parse_recorded(program: TestProgram, arguments: list[str]) -> None:
        log = EventLog.claim("unittest")
        if log is None:
            parse(program, arguments)
            return
        try:
            parse(program, arguments)
        except Exception:
            log.write("load_error", message=traceback.format_exc())
            log.close()
            raise
        log.close()

    program_class.parseArgs = parse_recorded


def record_running(runner_class: Any) -> None:
    run = runner_class.run

    def run_recorded(runner: Any, suite: TestSuite) -> object:
        log = EventLog.claim("unittest")
        if log is None:
            return run(runner, suite)
        leave_out(SkipList(), suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: Recorder(log).listen_to(make_result())
        # One failure must not hide the results of the tests after it.
        runner.failfast = False
        if hasattr(suite, "failfast"):  # Django's parallel suite tells its workers.
            suite.failfast = False
        result = run(runner, suite)
        del runner._makeResult
        log.close()
        return result

    runner_class.run = run_recorded


def leave_out(skipped: SkipList, test: Any) -> bool:
    """Takes the listed tests out of a suite. Returns whether `test` is itself one of them."""
    if not skipped.names:
        return False
    if isinstance(getattr(test, "_tests", None), list):
        test._tests[:] = [it for it in test._tests if not leave_out(skipped, it)]
        return False
    return hasattr(test, "_testMethodName") and skipped.has(place(test))


class Recorder:
    """Watches the calls to a result object, and writes one event for each test."""

    def __init__(self, log: EventLog) -> None:
        self.log = log
        self.running: TestCase | None = None
        self.outcome = "skipped"
        self.message: str | None = None

    def listen_to(self, result: TestResult) -> TestResult:
        listeners: dict[str, Callable[..., None]] = {
            "startTest": self.start,
            "stopTest": self.stop,
            "addSubTest": self.subtest,
        }
        for method, outcome in OUTCOMES.items():
            listeners[method] = partial(self.note, outcome)
        for method, listener in listeners.items():
            setattr(result, method, both(listener, getattr(result, method)))
        return result

    def start(self, test: TestCase) -> None:
        self.running, self.outcome, self.message = test, "skipped", None
        if not failed_to_load(test):
            self.log.write("begin", **place(test))

    def subtest(self, test: TestCase, _subtest: TestCase, error: object) -> None:
        if error is not None:
            self.note("failed", test, error)

    def note(self, outcome: str, test: TestCase, detail: object = None) -> None:
        message = describe(detail) if outcome == "failed" else None
        if self.running is not None:
            if self.outcome != "failed":
                self.outcome, self.message = outcome, message
        elif outcome == "failed":  # setUpClass and its kin run outside any test.
            self.log.write("load_error", message=f"{test}\n{message}")
        elif hasattr(test, "_testMethodName"):
            # Some versions skip a test without starting it.
            self.log.write("test", outcome=outcome, **place(test))

    def stop(self, test: TestCase) -> None:
        if self.running is None:
            return
        self.running = None
        if not failed_to_load(test):
            self.log.write(
                "test", outcome=self.outcome, message=self.message, **place(test)
            )
        elif self.outcome == "failed":
            path = os.path.abspath(test._testMethodName.replace(".", os.sep) + ".py")
            file = path if os.path.isfile(path) else None
            self.log.write("load_error", file=file, message=self.message)


def both(
    first: Callable[..., None], second: Callable[..., object]
) -> Callable[..., object]:
    def call(*arguments: object, **named: object) -> object:
        first(*arguments, *named.values())
        return second(*arguments, **named)

    return call


def failed_to_load(test: TestCase) -> bool:
    return type(test).__module__ == "unittest.loader"


def describe(error: object) -> str:
    if not isinstance(error, tuple):
        return "passed, though it is marked as an expected failure"
    failure = traceback.TracebackException(*error)
    # The runner's own frames say nothing about the test.
    own = os.path.join("unittest", "case.py")
    failure.stack[:] = [frame for frame in failure.stack if not frame.filename.endswith(own)]
    return "".join(failure.format())


def place(test: TestCase) -> dict[str, Any]:
    """Names a test as pytest would, so that changing the runner changes no id."""
    doctest = getattr(test, "_dt_test", None)
    if doctest is not None:
        return {"file": os.path.abspath(doctest.filename or "."), "name": doctest.name}
    case = type(test)
    if case.__module__.startswith("unittest."):
        return {"name": test.id()}
    file = getattr(sys.modules.get(case.__module__), "__file__", None)
    method = getattr(test, "_testMethodName", "runTest")
    code = getattr(inspect.unwrap(getattr(case, method, place)), "__code__", None)
    return {
        "file": file and os.path.abspath(file),
        "name": f"{case.__name__}::{method}",
        "line": code.co_firstlineno if code and code.co_filename == file else None,
    }
