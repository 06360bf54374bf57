#[test]
fn second_page() {
    assert_eq!(paging::page(&[1, 2, 3], 2, 2), [3]);
}

#[test]
fn full_pages() {
    assert_eq!(paging::page_count(20, 10), 2);
}
