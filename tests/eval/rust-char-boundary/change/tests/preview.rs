#[test]
fn keeps_the_first_line() {
    assert_eq!(sample::preview("hello\nworld"), "hello");
}

#[test]
fn cuts_between_characters() {
    assert_eq!(sample::preview(&"語".repeat(40)), "語".repeat(40));
    assert_eq!(sample::preview(&"語".repeat(41)), "語".repeat(40) + "…");
}
