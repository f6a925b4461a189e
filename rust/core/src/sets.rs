//! Disjoint sets.

use crate::{Result, memory};

/// Sets of numbers, each named by one of its members.
pub(crate) struct Sets {
    /// A member closer to the name, or the name itself.
    pub above: Vec<u32>,
}

impl Sets {
    /// Each number below `len` by itself.
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { above: memory::select(len, |_| true)? })
    }

    /// The name of a number's set. Halves the path to it.
    #[inline]
    pub fn find(&mut self, mut at: u32) -> u32 {
        let above = &mut self.above[..];
        while above[at as usize] != at {
            above[at as usize] = above[above[at as usize] as usize];
            at = above[at as usize];
        }
        at
    }

    /// Whether a number names its set.
    #[inline]
    pub fn is_name(&self, number: u32) -> bool {
        self.above[number as usize] == number
    }

    /// Joins two sets under the lower name, and tells whether they were apart.
    #[inline]
    pub fn unite(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        self.above[a.max(b) as usize] = a.min(b);
        a != b
    }
}
