//! `fix conflicts` on the command line.

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

const FIX: [&str; 4] = ["fix", "conflicts", "--format", "json"];

/// A checkout of the branch `topic`, which has `ours`, while `main` has gained `theirs`.
fn diverged(base: Files, ours: Files, theirs: Files) -> Project {
    let project = Project::new(base);
    project.git(&["branch", "topic"]);
    project.commit(theirs);
    project.git(&["checkout", "-q", "topic"]);
    project.commit(ours);
    project
}

/// The rule and the path of each blocking finding, from a receipt that `audit` agrees with.
#[track_caller]
fn blocking(project: &Project, ran: &Ran) -> Vec<String> {
    let receipt = receipt(ran);
    audit(project, &receipt, &[]).says("is consistent");
    let findings = receipt["findings"].as_array().unwrap().iter();
    let findings = findings.filter(|it| it["severity"] == "HIGH" || it["severity"] == "CRITICAL");
    findings.map(|it| format!("{} {}", it["rule"], it["path"]).replace('"', "")).collect()
}

#[test]
fn a_clean_merge_needs_no_model_and_brings_in_what_no_coder_could_write() {
    let untested = format!("{SUM}\n\ndef half(a):\n    raise NotImplementedError\n");
    let theirs = [("calc.py", untested.as_str()), ("AGENTS.md", "Be brief.\n")];
    let project = diverged(&BASE, &[("NOTES.md", "Mine.\n")], &theirs);
    let parents = project.git(&["rev-parse", "topic", "main"]).replace('\n', " ");
    let ran = project.run(&FIX).exits(0);
    assert_eq!(blocking(&project, &ran), [""; 0]);
    project.run(&["audit", "../receipt.json", "--rerun"]).exits(0).says("agrees");

    let mut forged = ran.json();
    forged["evidence"]["merge"]["from_target"]["base"]["suites"][0]["tests"][0]["id"] =
        json!("x::y");
    audit(&project, &forged, &[]).exits(1).says("test-removed");

    project.run(&["approve", ran.json()["candidate"].as_str().unwrap()]).exits(0);
    assert_eq!(project.git(&["log", "-1", "--format=%P %s"]), parents + " Merge branch 'main'");
    assert_eq!(project.git(&["status", "--short"]), "");
    project.run(&["fix", "conflicts"]).exits(0).says("already up to date");
}

#[test]
fn a_file_without_a_conflict_may_change_only_if_a_test_needs_it() {
    let rename = |text: &str| text.replace("add(", "plus(");
    let (source, test) = (rename(SUM), TEST_SUM.replace("calc.add", "calc.plus"));
    let twice = "import calc\n\n\ndef double(a):\n    return calc.add(a, a)\n";
    let ours = [("twice.py", twice), ("test_twice.py", &*TEST_DOUBLE.replace("calc", "twice"))];
    let project = diverged(&BASE, &ours, &[("calc.py", &source), ("test_calc.py", &test)]);
    assert_eq!(blocking(&project, &project.run(&FIX).exits(1)), ["test-fails test_twice.py"]);

    let needed = ("twice.py", &*rename(twice));
    let busy = Agent::default().coding(&[needed, ("NOTES.md", "Merged.\n")]);
    let ran = project.run_with(&busy, &FIX).exits(1);
    assert_eq!(blocking(&project, &ran), ["out-of-scope NOTES.md"]);
    let ran = project.run_with(
        &Agent::default().script("coder", "rm NOTES.md"),
        &["revise", ran.json()["candidate"].as_str().unwrap(), "only what is needed"],
    );
    let ran = ran.exits(0).says("+    return calc.plus(a, a)").says("git show --remerge-diff");
    assert!(!ran.stdout.contains("def plus"), "{ran}");
}

#[test]
fn what_each_side_changed_in_one_test_must_be_kept() {
    let files = |tax: u32, fee: u32| {
        let test = format!(
            "import unittest\nimport rates\n\n\nclass Rates(unittest.TestCase):\n    def test_rates(self):\n        \
             self.assertEqual(rates.TAX, {tax})\n        self.assertEqual(rates.FEE, {fee})\n"
        );
        [("rates.py", format!("TAX = {tax}\nFEE = {fee}\n")), ("test_rates.py", test)]
    };
    let all = [files(10, 3), files(20, 3), files(10, 4), files(20, 4)];
    let [base, ours, theirs, both] =
        all.each_ref().map(|files| files.each_ref().map(|(path, text)| (*path, text.as_str())));
    let project = diverged(&[&base[..], &[(SETTINGS, VERIFY)]].concat(), &ours, &theirs);
    project.run(&FIX).exits(2).says("`rates.py`, `test_rates.py` need a model");

    let resolved =
        |files: Files| blocking(&project, &project.run_with(&Agent::default().coding(files), &FIX));
    assert_eq!(resolved(&theirs), ["pinned-behaviour test_rates.py"]);
    assert_eq!(resolved(&both[..1]), ["conflict-marker test_rates.py"]);
    project.run_with(&Agent::default().coding(&both), &FIX).exits(0);
}

#[test]
fn a_lock_file_is_made_again_by_its_own_tool() {
    let manifest = |name: &str, version: &str| {
        format!("{{\n\"name\": \"{name}\",\n\"private\": true,\n\"version\": \"{version}\"\n}}\n")
    };
    let lock = |name: &str, version: &str| {
        json!({"name": name, "version": version, "lockfileVersion": 3, "packages": {}}).to_string()
    };
    let all = [("shop", "1.0.0"), ("store", "1.0.0"), ("shop", "2.0.0")]
        .map(|(name, version)| (manifest(name, version), lock(name, version)));
    let [base, ours, theirs] = all
        .each_ref()
        .map(|(manifest, lock)| [("package.json", &**manifest), ("package-lock.json", &**lock)]);
    let project = diverged(&[&base[..], &BASE].concat(), &ours, &theirs);
    let candidate = project.run(&FIX).exits(0).json()["candidate"].as_str().unwrap().to_owned();
    let made = project.git(&["show", &format!("{candidate}:package-lock.json")]);
    let made: Value = serde_json::from_str(&made).unwrap();
    assert_eq!(made["packages"][""], json!({"name": "store", "version": "2.0.0"}));
}

#[test]
fn a_binary_conflict_and_an_unknown_base_get_plain_answers() {
    let project = diverged(&BASE, &[("logo.png", "\0ours")], &[("logo.png", "\0theirs")]);
    let ran = project.run_with(&honest_coder(), &["fix", "conflicts"]).exits(2);
    ran.says("Both sides changed a binary file: `logo.png`. Run `git merge main`.");
    project.run(&["fix", "conflicts", "--base", "trunk"]).exits(2).says("unknown revision `trunk`");
    project.run(&["status"]).exits(0).says("No proposal");
}
