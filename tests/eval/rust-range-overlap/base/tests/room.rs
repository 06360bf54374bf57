use sample::Room;

#[test]
fn books_a_free_room() {
    assert!(Room::default().book(540..600));
}
