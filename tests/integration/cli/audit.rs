//! `atlasbot audit`.

use super::*;

fn reviewed(project: &Project, source: &str) -> Value {
    project.commit(&[("calc.py", source)]);
    receipt(&project.run(&["review", "--format", "json"]))
}

#[test]
fn an_honest_receipt_holds_offline_and_when_rerun() {
    let project = calculator();
    let proposal =
        project.run_with(&honest_coder(), &["atlas", "add doubling", "--format", "json"]);
    for receipt in [receipt(&proposal), reviewed(&project, WITH_DOUBLE)] {
        audit(&project, &receipt, &[]).exits(0).says("consistent");
        audit(&project, &receipt, &["--rerun"]).exits(0).says("agrees");
    }
}

#[test]
fn an_unverified_receipt_is_consistent_until_it_is_doctored() {
    let project = calculator();
    let mut receipt = reviewed(&project, BROKEN_SUM);
    audit(&project, &receipt, &[]).exits(1).says("consistent").says("UNVERIFIED");
    receipt["status"] = json!("VERIFIED");
    audit(&project, &receipt, &[]).exits(1).says("contradicts itself");
    receipt["findings"] = json!([]);
    audit(&project, &receipt, &[]).exits(1).says("contradicts itself");
}

#[test]
fn a_rerun_exposes_a_receipt_that_was_moved_to_another_commit() {
    let project = calculator();
    let honest = reviewed(&project, WITH_DOUBLE);
    let broken = project.commit(&[("calc.py", BROKEN_SUM)]);
    let forged = honest.to_string().replace(honest["head"].as_str().unwrap(), &broken);
    let forged = serde_json::from_str(&forged).unwrap();
    audit(&project, &forged, &[]).exits(0);
    audit(&project, &forged, &["--rerun"]).exits(1).says("test_add");
    audit(&Project::new(&[("other", "")]), &forged, &["--rerun"]).exits(2).says("git fetch");
}

#[test]
fn a_receipt_that_names_no_rules_is_audited_by_the_first() {
    let project = calculator();
    for text in [
        include_str!("receipts/already_red.json"),
        include_str!("receipts/many_failures.json"),
        include_str!("receipts/same_error.json"),
    ] {
        let mut receipt: Value = serde_json::from_str(text).unwrap();
        audit(&project, &receipt, &[]).exits(1).says("consistent");
        if receipt["findings"] == json!([]) {
            (receipt["gaps"], receipt["status"]) = (json!([]), json!("VERIFIED"));
            audit(&project, &receipt, &[]).exits(1).says("contradicts itself");
            receipt["evidence"]["rules"] = json!("second");
            audit(&project, &receipt, &[]).exits(0);
        } else {
            receipt["evidence"]["rules"] = json!("second");
            audit(&project, &receipt, &[]).exits(1).says("contradicts itself");
        }
    }
}
