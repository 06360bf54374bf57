//! Bookings of one room, in minutes since midnight.

use std::ops::Range;

#[derive(Default)]
pub struct Room {
    bookings: Vec<Range<u32>>,
}

impl Room {
    pub fn book(&mut self, wanted: Range<u32>) -> bool {
        self.bookings.push(wanted);
        true
    }
}
