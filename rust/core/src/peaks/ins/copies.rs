//! Duplicates beyond the first `k` of a point. Nobody lists them, and all look alike to others,
//! so one stands for all; otherwise `m` duplicates would cost `m^2`.

use super::sharing::Sharing;
use crate::{NONE, Result, memory};

pub(super) struct Copies {
    /// The point that stands for each point; usually itself.
    pub originals: Vec<u32>,
    /// The number of points that each stands for.
    pub weights: Vec<u32>,
}

impl Copies {
    pub fn find(sharing: &Sharing) -> Result<Option<Self>> {
        let (n, k, lists) = (sharing.space.len(), sharing.k, sharing.neighbors);
        let is_copy = |p: usize| {
            k > 1 && sharing.listed_by.row(p).len() == 1 && lists.distances_of(p)[k - 1] == 0.0
        };
        let copies = memory::select(n, is_copy)?;
        if copies.is_empty() {
            return Ok(None);
        }
        let mut found =
            Self { originals: memory::select(n, |_| true)?, weights: memory::filled(n, 1)? };
        let mut first_copies = memory::filled(n, NONE)?;
        for copy in copies {
            let first = &mut first_copies[sharing.list(copy as usize)[1] as usize];
            if *first == NONE {
                *first = copy;
            } else if sharing.list(copy as usize)[1..] == sharing.list(*first as usize)[1..] {
                found.originals[copy as usize] = *first;
                found.weights[copy as usize] = 0;
                found.weights[*first as usize] += 1;
            }
        }
        Ok(Some(found))
    }
}
