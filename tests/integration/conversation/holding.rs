//! What a review says of the lines that tests do not run or hold, from one push to the next.

use super::scene::{PAGING, PAGING_TEST, Scene, WITH_TESTS, assert_says, conclusion, summary};

const SOURCE: &str = "\
exports.offset = (page) => (page - 1) * 10;
exports.last = (rows) => Math.ceil(rows / 10);
exports.first = () => 1;
";

#[test]
fn unrun_lines_are_annotations_a_survivor_is_a_diff_and_a_push_repeats_no_caught_mutant() {
    let scene = Scene::with_settings(WITH_TESTS);
    let tests = |check: &str| {
        let test =
            format!("const p = require('./paging.js'); assert.equal(p.offset(3), 20); {check}");
        format!("{PAGING_TEST}require('node:test')('pages', () => {{ {test} }});\n")
    };
    let source = [PAGING, SOURCE].concat();
    let files = [("paging.js", &*source), ("paging.test.js", &tests("p.last(5);"))];
    let pr = scene.repo.pull("writer", "pages", &files);
    scene.run(&pr.opened());

    assert_says(
        &summary(&pr).body,
        "Tests run 2 of 3 changed lines, and catch 2 of 3 deliberate faults",
    );
    let [thread] = &pr.threads()[..] else { panic!("{:?}", pr.threads()) };
    assert_says(
        &thread.body,
        "This edit would pass your tests:\n\n```diff\n- (rows) => Math.ceil(rows / 10)\n+ (rows) => { return 0; }\n```",
    );
    assert_says(&format!("{:?}", pr.check().annotations), "No test runs line 4 of `exports.first`");
    assert_eq!(conclusion(&pr), "success");

    let checks = tests("assert.equal(p.last(5), p.first());");
    scene.run(&pr.push(&[("paging.test.js", &checks)]));
    assert_says(
        &summary(&pr).body,
        "Tests run 3 of 3 changed lines, and catch 2 of 2 deliberate faults; 3 faults left out",
    );
    assert_says(&summary(&pr).body, "2 fixed");
}

#[test]
fn lines_that_a_push_only_merges_in_from_the_target_need_no_test() {
    let scene = Scene::with_settings(WITH_TESTS);
    let pr = scene.repo.pull("writer", "sizes", &[("own.js", "exports.own = () => 1;\n")]);
    let merges: [&[&str]; 2] =
        [&["merge", "--no-edit", "origin/main"], &["merge", "--squash", "origin/main"]];
    for (round, merge) in merges.iter().enumerate() {
        let theirs = format!("exports.theirs = (n) => n + {round};\n");
        scene.repo.commit("main", &[(&format!("theirs{round}.js"), &theirs)]);
        scene.run(&pr.rework(|work| _ = work.git(merge)));
        assert_says(&summary(&pr).body, "Tests run 0 of 1 changed line");
    }
}
