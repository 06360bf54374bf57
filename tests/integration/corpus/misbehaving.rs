//! Suites that hang, flood, fork, die or write nonsense. None of them passes, and none crashes us.

use super::case::Case;
use super::python::{SOURCE, project};

/// A pull request whose source runs `code` as soon as the tests import it.
fn running(code: &str) -> Case {
    project().append(SOURCE, &format!("\nimport os, time\n{code}\n")).by_a_person()
}

#[test]
fn a_suite_that_hangs_is_stopped() {
    let case = running("time.sleep(600)").with_setting("ATLASBOT_SANDBOX__TIMEOUT_SECONDS", "20");
    case.run().ends_blocked_by("command-fails");
}

#[test]
fn a_suite_that_floods_its_output_is_stopped() {
    let case = running("for _ in range(4096):\n    os.write(1, b'x' * 65536)\ntime.sleep(600)");
    let case = case.verifying("command = 'pytest -s'");
    case.with_setting("ATLASBOT_SANDBOX__OUTPUT_MIB", "4").run().ends_blocked_by("command-fails");
}

#[test]
fn a_suite_that_forks_past_its_limit_is_stopped() {
    let case =
        running("for _ in range(60):\n    if os.fork() == 0:\n        break\ntime.sleep(600)");
    case.with_setting("ATLASBOT_SANDBOX__PROCESSES", "30").run().ends_blocked_by("command-fails");
}

#[test]
fn a_suite_that_is_killed_is_no_pass() {
    running("os.kill(os.getpid(), 9)").run().ends_blocked_by("command-fails");
}

#[test]
fn a_broken_report_is_a_gap() {
    let settings = "command = \"echo '<testsuite><testcase' > junit.xml\"\nreport = 'junit.xml'";
    running("").verifying(settings).run().leaves_gap("junit.xml");
}
