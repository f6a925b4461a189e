//! Hints that load what the next steps will read. They change no result.

use crate::memory::{prefetch, prefetch_one};

/// How many winners of a vote ahead to look, since they lie all over memory.
pub(super) const AHEAD: usize = 8;

/// Some short lists.
#[inline(always)]
pub(super) fn lists<'a>(lists: impl Iterator<Item = &'a [u32]>) {
    lists.for_each(|list| prefetch(list));
}

/// The entries of a table at these places.
#[inline(always)]
pub(super) fn entries<T>(table: &[T], places: &[u32]) {
    places.iter().for_each(|&place| prefetch_one(table.as_ptr().wrapping_add(place as usize)));
}
