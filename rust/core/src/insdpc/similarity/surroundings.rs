//! The points that a group's Ins depends on, numbered locally in the order they are met.

use super::sharing::Sharing;
use crate::insdpc::prefetch;
use crate::simd::LANES;
use crate::{Result, memory};

struct Numbering {
    /// Each position's local number plus one; zero if it has none.
    local: Vec<u32>,
    /// Positions by local number, up to `len`.
    members: Vec<u32>,
    len: usize,
}

impl Numbering {
    /// Calls `take(place, local number)` for each of the positions, numbering those that are new.
    #[inline(always)]
    fn number(&mut self, positions: &[u32], mut take: impl FnMut(usize, u32)) {
        let (local, members, mut len) = (&mut self.local[..], &mut self.members[..], self.len);
        for (place, &position) in positions.iter().enumerate() {
            // Always written and sometimes kept: a branch here would be unpredictable.
            let known = local[position as usize];
            members[len] = position;
            len += usize::from(known == 0);
            let number = std::hint::select_unpredictable(known == 0, len as u32, known);
            local[position as usize] = number;
            take(place, number - 1);
        }
        self.len = len;
    }
}

pub(super) struct Surroundings {
    numbering: Numbering,
    neighbors: usize,
    k: usize,
    /// For each sharer, one bit for each eight points of the group that it shares with.
    pub octets: Vec<u32>,
    /// The same bits for the group's neighbours, by who lists them.
    listing_octets: Vec<u32>,
    /// The sharers' neighbour lists, by local number.
    lists: Vec<u32>,
}

impl Surroundings {
    /// The most points in a group.
    pub const LARGEST: usize = LANES * u32::BITS as usize;

    pub fn new(n: usize) -> Result<Self> {
        let numbering =
            Numbering { local: memory::zeros(n)?, members: memory::zeros(n + 1)?, len: 0 };
        let (octets, listing_octets, lists) = Default::default();
        Ok(Self { numbering, neighbors: 0, k: 0, octets, listing_octets, lists })
    }

    pub fn gather(&mut self, sharing: &Sharing, group: &[u32]) -> Result<()> {
        let Self { numbering, octets, listing_octets, lists, .. } = self;
        let k = sharing.k;
        for &member in &numbering.members[..std::mem::take(&mut numbering.len)] {
            numbering.local[member as usize] = 0;
        }
        listing_octets.clear();
        memory::lengthen(listing_octets, group.len() * k)?;
        for (place, &position) in group.iter().enumerate() {
            numbering.number(sharing.list(position as usize), |_, p| {
                listing_octets[p as usize] |= 1 << (place / LANES)
            });
        }
        let neighbors = numbering.len;
        octets.clear();
        let listers =
            |members: &[u32], neighbor: usize| sharing.listed_by.row(members[neighbor] as usize);
        let most: usize =
            (0..neighbors).map(|neighbor| listers(&numbering.members, neighbor).len()).sum();
        memory::lengthen(octets, most.min(numbering.local.len()))?;
        for (neighbor, &bits) in listing_octets[..neighbors].iter().enumerate() {
            numbering
                .number(listers(&numbering.members, neighbor), |_, j| octets[j as usize] |= bits);
        }
        octets.truncate(numbering.len);
        memory::lengthen(lists, octets.len() * k)?;
        let list_of =
            |members: &[u32], sharer: usize| &sharing.neighbors.of(members[sharer] as usize)[..k];
        prefetch::lists((0..octets.len()).map(|sharer| list_of(&numbering.members, sharer)));
        for (sharer, list) in lists.chunks_exact_mut(k).take(octets.len()).enumerate() {
            numbering.number(list_of(&numbering.members, sharer), |slot, q| list[slot] = q);
        }
        (self.neighbors, self.k) = (neighbors, k);
        Ok(())
    }

    /// The positions that the group lists.
    pub fn neighbors(&self) -> &[u32] {
        &self.numbering.members[..self.neighbors]
    }

    /// Those, and then the others that list one of them.
    #[inline(always)]
    pub fn sharers(&self) -> &[u32] {
        &self.numbering.members[..self.octets.len()]
    }

    /// Those, and then the others that they list.
    pub fn everyone(&self) -> &[u32] {
        &self.numbering.members[..self.numbering.len]
    }

    /// A sharer's neighbours, all by local number.
    #[inline(always)]
    pub fn list(&self, sharer: u32) -> &[u32] {
        &self.lists[sharer as usize * self.k..][..self.k]
    }

    /// The local numbers of the neighbours of one of the group's positions.
    pub fn list_at(&self, position: usize) -> &[u32] {
        self.list(self.numbering.local[position] - 1)
    }
}
