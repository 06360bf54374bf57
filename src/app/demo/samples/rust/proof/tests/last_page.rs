#[test]
fn partial_page_counts() {
    assert_eq!(paging::page_count(21, 10), 3);
}
