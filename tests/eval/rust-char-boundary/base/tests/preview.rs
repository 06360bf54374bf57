#[test]
fn keeps_the_first_line() {
    assert_eq!(sample::preview("hello\nworld"), "hello");
}
