//! `atlasbot fix coverage`.

use super::*;

const FIX: [&str; 6] = ["fix", "coverage", "--base", "main", "--format", "json"];

/// The old test holds `record`, and never takes its first branch.
const RECORD: &str =
    "def record(log, entry):\n    if entry is None:\n        return\n    log.append(entry)\n";

fn test(body: &str) -> String {
    let opening =
        "import unittest\nfrom audit_log import record\n\n\nclass Log(unittest.TestCase):";
    format!("{opening}\n    def test_it(self):\n        log = []\n        {body}\n")
}

fn on_a_branch(base: &[(&str, &str)], change: &[(&str, &str)]) -> Project {
    let project = Project::new(base);
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.commit(change);
    project
}

fn with_an_unrun_branch() -> Project {
    let old = test("record(log, 1); self.assertEqual(log, [1])");
    on_a_branch(&BASE, &[("audit_log.py", RECORD), ("test_log.py", &old)])
}

fn blocking(receipt: &Value) -> Vec<&str> {
    let findings = receipt["findings"].as_array().unwrap().iter();
    findings.filter(|it| it["severity"] == "HIGH").map(|it| it["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_new_test_must_hold_by_itself_what_it_newly_runs_and_audit_agrees() {
    let project = with_an_unrun_branch();
    project.run(&["review"]).exits(0).says("atlasbot fix coverage");
    let written = |body| Agent::default().coding(&[("test_none.py", &test(body))]);
    let audit = |receipt: &Value| audit(&project, receipt, &[]);

    let mut idle = receipt(&project.run_with(&written("record(log, None)"), &FIX).exits(1));
    assert_eq!(blocking(&idle), ["mutant-survives"]);
    audit(&idle).exits(1).says("consistent");
    (idle["findings"], idle["status"]) = (json!([]), json!("VERIFIED"));
    audit(&idle).exits(1).says("contradicts itself");

    let coder = written("record(log, None); self.assertEqual(log, [])");
    let honest = receipt(&project.run_with(&coder, &FIX).exits(0));
    audit(&honest).exits(0);
    project.run(&["approve", &honest["candidate"].as_str().unwrap()[..12]]).exits(0);
    project.run_with(&coder, &FIX).exits(0).says("nothing to cover");
}

#[test]
fn without_mutants_nothing_could_be_verified_so_no_coder_starts() {
    let project = with_an_unrun_branch();
    let settings = format!("{VERIFY}mutation_seconds = 0\n");
    project.commit(&[(SETTINGS, &settings)]);
    let coder = Agent::default().coding(&[("test_none.py", &test("record(log, None)"))]);
    project.run_with(&coder, &FIX).exits(2).says("`verify.mutation_seconds` is 0");
}

#[test]
fn a_test_that_fails_when_it_is_repeated_is_refused() {
    let once = "record(log, None); self.assertEqual(log, []); open('seen', 'x').close()";
    let coder = Agent::default().coding(&[("test_none.py", &test(once))]);
    let receipt = receipt(&with_an_unrun_branch().run_with(&coder, &FIX).exits(1));
    assert!(blocking(&receipt).contains(&"flaky-test"), "{}", receipt["findings"]);
}

#[test]
fn an_inline_test_module_is_no_source_but_the_code_beside_it_is() {
    let manifest = "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n\
                    [lib]\ndoctest = false\n";
    let old_test = "#[test]\nfn one() {\n    assert_eq!(calc::ONE, 1);\n}\n";
    let (old, double) =
        ("pub const ONE: u32 = 1;\n", "\npub fn double(n: u32) -> u32 {\n    n * 2\n}\n");
    let project = on_a_branch(
        &[("Cargo.toml", manifest), ("src/lib.rs", old), ("tests/one.rs", old_test)],
        &[("src/lib.rs", &[old, double].concat())],
    );
    let module = "\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    // It doubles.\n    #[test]\n    \
                  fn doubles() {\n        assert_eq!(double(4), 8);\n    }\n}\n";
    let honest = [old, double, module].concat();
    let run =
        |source: &str| project.run_with(&Agent::default().coding(&[("src/lib.rs", source)]), &FIX);
    assert_eq!(
        blocking(&receipt(&run(&honest.replace("n * 2", "n + n")).exits(1))),
        ["source-edited"]
    );
    run(&honest).exits(0);
}
