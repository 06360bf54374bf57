#[test]
fn second_page() {
    assert_eq!(paging::page(&[1, 2, 3], 2, 2), [3]);
}
