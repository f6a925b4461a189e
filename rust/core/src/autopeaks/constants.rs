//! Every tuned number of AutoPeaks. `docs/autopeaks.md` says what each is worth.

use crate::error::require;
use crate::{Result, graph};

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:literal,)*) => {
        /// The tuned constants. Change them only to study the method.
        #[derive(Debug, Clone, Copy)]
        pub struct Constants {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Constants {
            /// The values that AutoPeaks uses.
            pub const TUNED: Self = Self { $($name: $value,)* };

            /// Each constant with its name.
            pub fn named(&mut self) -> impl Iterator<Item = (&'static str, &mut f64)> {
                [$((stringify!($name), &mut self.$name),)*].into_iter()
            }
        }
    };
}

constants! {
    /// The most neighbours that a node has.
    neighbors = 23.0,
    /// The neighbours that give the fine density, and that a node may climb to.
    near = 4.0,
    /// A set is tight if every other point is this many times farther than its own members.
    jump = 1.5,
    /// Tight sets become nodes if they hold this share of the points.
    cover = 0.9,
    /// A set with this jump is one point, repeated with small errors.
    copy_jump = 1000.0,
    /// An edge as long as its node's mean neighbour distance weighs `exp(-decay)`.
    decay = 2.5,
    /// The share of its weight that an edge keeps if its target would not list it back.
    one_way = 0.1,
    /// The power of size in the separation. Above one, small groups merge before large ones.
    size = 1.82,
    /// The weight of a dip in log density, against that of a border's log weight.
    dip = 2.3,
    /// The cut through a basin, over its size to the power `1 - 1 / dimension`.
    basin_cut = 0.25,
    /// A cluster leaks less than this share of what as many random nodes would.
    leak = 0.33,
    /// How much wider chance makes the widest gap, for each e-fold in the number of points.
    gap_chance = 0.77,
    /// How much of that a group makes up for, for each e-fold in its own size.
    gap_size = 0.535,
    /// The power of the cut inside a group in the neck test. Above one, as thin shapes vary more.
    width = 1.9,
    /// How much narrower chance makes the narrowest neck, for each e-fold in the number of points.
    neck_chance = 0.47,
    /// How much rarer chance gaps and necks are, for each e-fold in dimension.
    dimension_gain = 0.33,
    /// How far evidence may fall short, or must exceed chance, for each e-fold in dimension.
    margin = 1.3,
    /// The separation that one unit of evidence supports.
    support = 2.6,
    /// The separation over which a cluster's lifetime levels off.
    lifetime = 9.0,
    /// Noise lies this far below its cluster in log density, in a plane.
    noise = 3.3,
}

/// The most neighbours that the kernels have room for.
pub(super) const MOST_NEIGHBORS: usize = 32;

impl Constants {
    /// The entries that a neighbour list needs, with the point itself.
    pub const fn list_length(&self) -> usize {
        self.graph().list_length()
    }

    /// The constants that shape the neighbour graph.
    pub(super) const fn graph(&self) -> graph::Settings {
        let &Self { neighbors, near, jump, cover, copy_jump, .. } = self;
        graph::Settings {
            neighbors: neighbors as usize,
            near: near as usize,
            jump,
            cover,
            copy_jump,
        }
    }

    /// The weight of one edge that is not listed back, and whose ends share no neighbour.
    pub(super) fn faintest_cut(&self) -> f64 {
        self.one_way / self.neighbors
    }

    /// How far noise lies below a cluster, whose log density spreads as the root of its dimension.
    pub(super) fn noise_fall(&self, dimension: f64) -> f64 {
        self.noise * (dimension / 2.0).max(1.0).sqrt()
    }

    /// Changes one constant by its name.
    pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
        let known = self.named().find(|entry| entry.0 == name).map(|entry| *entry.1 = value);
        require!(known.is_some() && value.is_finite(), "{name} = {value} is no constant");
        require!(
            1.0 <= self.near
                && self.near <= self.neighbors
                && self.neighbors <= MOST_NEIGHBORS as f64,
            "near and neighbors must rise from 1 to at most {MOST_NEIGHBORS}"
        );
        Ok(())
    }
}
