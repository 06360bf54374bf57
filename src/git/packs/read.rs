//! Reads the entries of a pack on disk, without decompressing them.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::Path,
};

use git2::Oid;

/// An index of version 2 starts with these bytes.
pub const INDEX_START: &[u8] = b"\xfftOc\0\0\0\x02";

/// In an index, an offset with this bit set is a position in the table of 64-bit offsets.
pub const LARGE_OFFSET: u32 = 1 << 31;

const ID_BYTES: usize = 20;

/// An entry's type is in these bits of its first byte. A delta names its base by offset or by id.
const TYPE_BITS: u8 = 0x70;
const DELTA_BY_OFFSET: u8 = 0x60;
const DELTA_BY_ID: u8 = 0x70;

/// A byte with this bit set is not the last one of its number.
pub const CONTINUED: u8 = 0x80;

/// An open pack. It stays readable if a repack deletes its files.
pub struct StoredPack {
    file: File,
    /// The offset of the checksum that follows the last entry.
    trailer: u64,
    /// The entries, in the order of their offsets.
    locations: Vec<Location>,
}

/// One row of an index.
pub struct Location {
    pub id: Oid,
    pub offset: u64,
    pub checksum: u32,
}

/// An entry in a form that is valid at any position in any pack.
pub struct Entry {
    pub bytes: Vec<u8>,
    /// The object that this entry is a delta of, which must be in the same pack.
    pub base: Option<Oid>,
}

impl StoredPack {
    /// Returns `None` if the pack is gone, or if its index is damaged or of another version.
    pub fn open(index: &Path) -> Option<Self> {
        let file = File::open(index.with_extension("pack")).ok()?;
        let mut locations = locations(&fs::read(index).ok()?)?;
        locations.sort_unstable_by_key(|location| location.offset);
        let trailer = file.metadata().ok()?.len().checked_sub(ID_BYTES as u64)?;
        Some(Self { file, trailer, locations })
    }

    /// The objects, in the order of their positions. A base usually comes before its deltas.
    pub fn ids(&self) -> impl Iterator<Item = Oid> {
        self.locations.iter().map(|location| location.id)
    }

    /// Returns `None` if the entry cannot be read, or does not match its checksum.
    pub fn entry(&self, position: usize) -> Option<Entry> {
        let Location { offset, checksum, .. } = *self.locations.get(position)?;
        let trailer = self.trailer;
        let end = self.locations.get(position + 1).map_or(trailer, |next| next.offset.min(trailer));
        let mut bytes = vec![0; usize::try_from(end.checked_sub(offset)?).ok()?];
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        if crc32(&bytes) != checksum {
            return None;
        }
        let (header, body) = split_number(&bytes)?;
        match header[0] & TYPE_BITS {
            DELTA_BY_OFFSET => {
                let (distance, delta) = split_number(body)?;
                let base = self.id_at(offset.checked_sub(decode_distance(distance)?)?)?;
                let mut bytes = [header, base.as_bytes(), delta].concat();
                bytes[0] |= DELTA_BY_ID;
                Some(Entry { bytes, base: Some(base) })
            }
            DELTA_BY_ID => {
                let base = Oid::from_bytes(body.get(..ID_BYTES)?).ok()?;
                Some(Entry { bytes, base: Some(base) })
            }
            _ => Some(Entry { bytes, base: None }),
        }
    }

    fn id_at(&self, offset: u64) -> Option<Oid> {
        let position = self.locations.binary_search_by_key(&offset, |location| location.offset);
        Some(self.locations[position.ok()?].id)
    }
}

pub fn crc32(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// An index has 256 running counts, and then tables of ids, checksums, offsets and 64-bit offsets.
pub fn locations(index: &[u8]) -> Option<Vec<Location>> {
    let (count, tables) = index.strip_prefix(INDEX_START)?.get(255 * 4..)?.split_first_chunk()?;
    let count = u32::from_be_bytes(*count) as usize;
    let (ids, tables) = split_table::<ID_BYTES>(tables, count)?;
    let (checksums, tables) = split_table(tables, count)?;
    let (offsets, tables) = split_table(tables, count)?;
    let (large_offsets, _) = tables.as_chunks();
    let rows = ids.iter().zip(checksums).zip(offsets).map(|((id, checksum), offset)| {
        let offset = match u32::from_be_bytes(*offset) {
            small if small < LARGE_OFFSET => small.into(),
            large => u64::from_be_bytes(*large_offsets.get((large - LARGE_OFFSET) as usize)?),
        };
        let checksum = u32::from_be_bytes(*checksum);
        Some(Location { id: Oid::from_bytes(id).ok()?, offset, checksum })
    });
    rows.collect()
}

fn split_table<const N: usize>(bytes: &[u8], rows: usize) -> Option<(&[[u8; N]], &[u8])> {
    let (table, rest) = bytes.split_at_checked(rows.checked_mul(N)?)?;
    Some((table.as_chunks().0, rest))
}

/// Splits off the bytes of one number of variable length.
fn split_number(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    Some(bytes.split_at(bytes.iter().position(|byte| byte & CONTINUED == 0)? + 1))
}

/// How many bytes before a delta its base starts.
fn decode_distance(bytes: &[u8]) -> Option<u64> {
    let mut digits = bytes.iter().map(|byte| u64::from(byte & !CONTINUED));
    let first = digits.next()?;
    digits.try_fold(first, |sum, digit| Some(sum.checked_add(1)?.checked_mul(128)? | digit))
}
