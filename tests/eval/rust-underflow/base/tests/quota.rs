use sample::Account;

#[test]
fn is_full_at_the_quota() {
    assert!(Account { quota: 5, used: 5 }.is_full());
}
