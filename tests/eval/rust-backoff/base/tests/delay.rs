use std::time::Duration;

#[test]
fn starts_short() {
    assert_eq!(sample::delay(0), Duration::from_millis(100));
}
