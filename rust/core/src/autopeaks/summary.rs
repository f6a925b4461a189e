//! What is known of a group of basins, and of the edges between two groups.

use crate::{Result, memory};

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub mass: f64,
    /// The weight of its nodes' own edges, twice.
    pub volume: f64,
    /// The total weight of its borders.
    pub leak: f64,
    /// The sum of its fine log densities, by mass.
    pub fine_sum: f64,
    /// Its highest smooth log density.
    pub peak: f64,
    /// A weighted sum of the logs of the cuts inside it, and the sum of those weights.
    inner: [f64; 2],
}

impl Group {
    pub const EMPTY: Self =
        Self { mass: 0.0, volume: 0.0, leak: 0.0, fine_sum: 0.0, peak: f64::MIN, inner: [0.0; 2] };

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            mass: self.mass + other.mass,
            volume: self.volume + other.volume,
            leak: self.leak + other.leak,
            fine_sum: self.fine_sum + other.fine_sum,
            peak: self.peak.max(other.peak),
            inner: [0, 1].map(|i| self.inner[i] + other.inner[i]),
        }
    }

    /// Its mean fine log density.
    pub fn fine(&self) -> f64 {
        self.fine_sum / self.mass
    }

    /// Records the log of a cut through the group, between parts of this joint size.
    pub fn add_cut(&mut self, size: f64, log_cut: f64) {
        self.inner = [self.inner[0] + size * size * log_cut, self.inner[1] + size * size];
    }

    /// The log weight of a typical cut through the group, from its largest parts above all.
    pub fn log_width(&self) -> f64 {
        self.inner[0] / self.inner[1]
    }
}

/// Half the harmonic mean of two sizes: about the smaller.
pub(super) fn joint_size(a: f64, b: f64) -> f64 {
    a * b / (a + b)
}

/// The edges between a group and another.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Border {
    pub other: u32,
    /// The two basins that touch most firmly across it, and the weight between those.
    pub contact: [u32; 2],
    pub contact_cut: f32,
    /// The edges' total weight.
    pub cut: f64,
    /// The sum of their fine log densities, by weight.
    pub fine_sum: f64,
    /// The highest smooth log density at the sparser end of any.
    pub saddle: f64,
}

impl Border {
    /// From one basin to another, with no edges yet.
    pub fn empty(own: u32, other: u32) -> Self {
        let contact = [own.min(other), own.max(other)];
        Self { other, contact, saddle: f64::NEG_INFINITY, ..bytemuck::Zeroable::zeroed() }
    }

    #[inline(always)]
    pub fn add_edges(&mut self, cut: f64, fine_sum: f64, saddle: f64) {
        self.cut += cut;
        self.fine_sum += fine_sum;
        self.saddle = if saddle > self.saddle { saddle } else { self.saddle };
    }

    #[inline(always)]
    fn add(&mut self, more: &Self) {
        self.add_edges(more.cut, more.fine_sum, more.saddle);
        if more.contact_cut > self.contact_cut {
            (self.contact, self.contact_cut) = (more.contact, more.contact_cut);
        }
    }

    /// The mean fine log density along its edges.
    pub fn fine(&self) -> f64 {
        self.fine_sum / self.cut
    }

    pub fn towards(self, other: u32) -> Self {
        Self { other, ..self }
    }
}

/// Adds up borders that lead to the same group.
pub(super) struct Gatherer {
    /// Each group's place in `found` plus one; zero between uses.
    places: Vec<u32>,
    found: Vec<Border>,
}

impl Gatherer {
    pub fn new(groups: usize) -> Result<Self> {
        Ok(Self { places: memory::zeros(groups)?, found: Vec::new() })
    }

    #[inline(always)]
    pub fn add(&mut self, border: Border) {
        match &mut self.places[border.other as usize] {
            place @ 0 => {
                self.found.push(border);
                *place = self.found.len() as u32;
            }
            place => self.found[*place as usize - 1].add(&border),
        }
    }

    /// Hands over the sums, and starts afresh.
    pub fn drain(&mut self) -> std::vec::Drain<'_, Border> {
        self.found.iter().for_each(|border| self.places[border.other as usize] = 0);
        self.found.drain(..)
    }
}
