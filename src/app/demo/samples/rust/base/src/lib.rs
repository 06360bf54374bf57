//! Splits a list into pages.

/// The rows on page `number`, counted from 1.
pub fn page<T>(rows: &[T], number: usize, size: usize) -> &[T] {
    rows.chunks(size).nth(number - 1).unwrap_or_default()
}

/// How many pages it takes to show every row.
pub fn page_count(rows: usize, size: usize) -> usize {
    rows.div_ceil(size)
}
