//! Bookings of one room, in minutes since midnight.

use std::ops::Range;

#[derive(Default)]
pub struct Room {
    bookings: Vec<Range<u32>>,
}

impl Room {
    pub fn book(&mut self, wanted: Range<u32>) -> bool {
        let clashes = |taken: &Range<u32>| {
            taken.contains(&wanted.start) || taken.contains(&wanted.end.saturating_sub(1))
        };
        if wanted.is_empty() || self.bookings.iter().any(clashes) {
            return false;
        }
        self.bookings.push(wanted);
        true
    }
}
