//! The choice between groups and the sweep, which several `k` can share.

use super::grouping::Grouping;
use super::groups;
use super::sharing::{Sharing, Take};
use super::sweep::{self, Halves};
use crate::error::require;
use crate::{Job, Result};

pub(super) enum Method {
    Groups(Grouping),
    Swept(Halves),
}

impl Method {
    /// Prepares the first of `sharings`, and those after it that can share its distances.
    ///
    /// About `needed` of them are expected to be used.
    pub fn prepare<'a>(
        sharings: impl Iterator<Item = Result<Sharing<'a>>>,
        needed: usize,
        job: &Job,
    ) -> Result<Vec<(Sharing<'a>, Self)>> {
        let mut batch = Vec::new();
        // The cycles and stored pairs, for each point, that the sweep would save and need.
        let (mut saved, mut pairs) = (0.0, 0.0);
        for sharing in sharings {
            let sharing = sharing?;
            require!(sharing.k <= u16::MAX.into(), "n_neighbors can be at most 65,535 here");
            let grouping = Grouping::new(&sharing, job)?;
            let saving = grouping.cost - sweep::adding_cost(&sharing, grouping.row_length);
            let pass_cost =
                if batch.is_empty() { sweep::distance_cost(sharing.space) } else { 0.0 };
            pairs += grouping.row_length;
            let joins = saving > pass_cost / needed.max(1) as f64
                && pairs <= sweep::most_pairs(sharing.space);
            if joins || batch.is_empty() {
                batch.push((sharing, Self::Groups(grouping)));
            }
            if !joins {
                break;
            }
            saved += saving - pass_cost;
        }
        if saved > 0.0 {
            let swept = Halves::of(&batch.iter().map(|entry| &entry.0).collect::<Vec<_>>(), job)?;
            batch.iter_mut().zip(swept).for_each(|(entry, halves)| entry.1 = Self::Swept(halves));
        } else {
            batch.truncate(1);
        }
        Ok(batch)
    }

    /// Hands over every point's row, which may hold only its own neighbours unless `complete`.
    pub fn for_each_row(
        &self,
        sharing: &Sharing,
        complete: bool,
        take: Take,
        job: &Job,
    ) -> Result<()> {
        match self {
            Self::Groups(grouping) => groups::for_each_row(sharing, grouping, complete, take, job),
            Self::Swept(halves) => halves.for_each_row(sharing, take, job),
        }
    }
}
