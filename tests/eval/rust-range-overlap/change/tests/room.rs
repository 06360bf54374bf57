use sample::Room;

#[test]
fn books_a_free_room() {
    assert!(Room::default().book(540..600));
}

#[test]
fn refuses_an_overlap_but_not_a_neighbour() {
    let mut room = Room::default();
    assert!(room.book(540..600));
    assert!(!room.book(570..630));
    assert!(room.book(600..660));
}
