//! The numbers that shape a neighbour graph.

/// Distances within this ratio are equal. It allows for rescaling in single precision.
pub(crate) const TIE: f64 = 1.0001;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings {
    /// The most neighbours that a node has.
    pub neighbors: usize,
    /// The fewest neighbours that describe a node's surroundings. One more make a group.
    pub near: usize,
    /// A set is tight if every other point is this many times farther than its own members.
    pub jump: f64,
    /// Tight sets become nodes if they hold this share of the points.
    pub cover: f64,
    /// A set with this jump is one point, repeated with small errors.
    pub copy_jump: f64,
}

impl Settings {
    /// The entries of a neighbour list: the point, its neighbours, and one more to show a tie.
    pub const fn list_length(&self) -> usize {
        self.neighbors + 2
    }
}
