use std::time::Duration;

#[test]
fn starts_short() {
    assert_eq!(sample::delay(0), Duration::from_millis(100));
}

#[test]
fn doubles_up_to_the_cap() {
    assert_eq!(sample::delay(3), Duration::from_millis(800));
    assert_eq!(sample::delay(u32::MAX), Duration::from_secs(30));
}
