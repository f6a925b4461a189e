//! A priority queue that sorts only its front, and so stays in cache however long it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// About this many entries are ordered at a time.
const FRONT: usize = 256;
/// What fewer entries refer to is in cache anyway.
const LONG: usize = 1 << 13;

/// Hands out its entries, lowest first.
pub(super) struct Queue<T> {
    front: BinaryHeap<Reverse<T>>,
    /// Unordered piles, highest first, each with a bound below which no entry of it lies.
    piles: Vec<(T, Vec<T>)>,
    is_long: bool,
}

impl<T: Copy + Ord> Queue<T> {
    pub fn new(entries: Vec<T>) -> Self {
        let lowest = entries.iter().copied().min();
        Self {
            is_long: entries.len() > LONG,
            front: BinaryHeap::new(),
            piles: lowest.map(|low| (low, entries)).into_iter().collect(),
        }
    }

    #[inline]
    pub fn push(&mut self, entry: T) {
        match self.piles.iter_mut().find(|pile| pile.0 <= entry) {
            Some(pile) => pile.1.push(entry),
            None => self.front.push(Reverse(entry)),
        }
    }

    /// Takes the lowest entry. `expect` may load what the entries that follow soon will need.
    #[inline]
    pub fn pop(&mut self, expect: impl FnOnce(&[T])) -> Option<T> {
        if self.front.is_empty() {
            let (_, mut pile) = self.piles.pop()?;
            while pile.len() > FRONT {
                let half = pile.len() / 2;
                let bound = *pile.select_nth_unstable(half).1;
                self.piles.push((bound, pile.split_off(half)));
            }
            if self.is_long {
                expect(&pile);
            }
            self.front.extend(pile.into_iter().map(Reverse));
        }
        self.front.pop().map(|entry| entry.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn hands_out_what_a_heap_does() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let entries: Vec<u32> = (0..5000).map(|_| random.random_range(..3000)).collect();
        let mut heap: BinaryHeap<_> = entries.iter().copied().map(Reverse).collect();
        let mut queue = Queue::new(entries);
        while let Some(Reverse(lowest)) = heap.pop() {
            assert_eq!(queue.pop(|_| {}), Some(lowest));
            if random.random_bool(0.7) {
                let entry = (lowest + random.random_range(..2000u32)).saturating_sub(100);
                heap.push(Reverse(entry));
                queue.push(entry);
            }
        }
        assert_eq!(queue.pop(|_| {}), None);
    }
}
