//! What is known of a group of basins, and of the edges between two groups.

/// A *top* is the power mean of the density with this exponent: near the peak, but far less noisy.
pub(super) const SHARP: f64 = 4.0;
/// The log escape time credited to the inside of a basin.
const BASIN_ESCAPE: f64 = 1.5;

/// A sum of densities to the power [`SHARP`], which in many dimensions span more than a float.
#[derive(Clone, Copy)]
pub(super) struct Power {
    value: f64,
    /// The value is in units of `exp(STRIDE * scale)`.
    scale: i32,
}

impl Power {
    const STRIDE: f64 = 256.0;

    pub fn from_log(log: f64) -> Self {
        let scale = (log / Self::STRIDE).round();
        Self { value: (log - scale * Self::STRIDE).exp(), scale: scale as i32 }
    }

    #[inline(always)]
    pub fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, ..self }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        if self.scale == other.scale {
            return Self { value: self.value + other.value, ..self };
        }
        let (low, high) = if self.scale < other.scale { (self, other) } else { (other, self) };
        let gap = f64::from(low.scale) - f64::from(high.scale);
        Self { value: high.value + low.value * (Self::STRIDE * gap).exp(), ..high }
    }

    /// The log density whose power is this sum over `count`.
    fn top(self, count: f64) -> f64 {
        ((self.value / count).ln() + Self::STRIDE * f64::from(self.scale)) / SHARP
    }
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub size: f64,
    level_sum: f64,
    /// The lowest level.
    pub peak: f64,
    power: Power,
    /// The longest log time that a random walk needs to cross any border merged into it.
    pub escape: f64,
    /// The total weight of its borders.
    pub leak: f64,
}

impl Group {
    pub fn node(level: f64, power: Power) -> Self {
        Self { size: 1.0, level_sum: level, peak: level, power, escape: BASIN_ESCAPE, leak: 0.0 }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            size: self.size + other.size,
            level_sum: self.level_sum + other.level_sum,
            peak: self.peak.min(other.peak),
            power: self.power.plus(other.power),
            escape: self.escape.max(other.escape),
            leak: self.leak + other.leak,
        }
    }

    pub fn mean(&self) -> f64 {
        self.level_sum / self.size
    }

    pub fn top(&self) -> f64 {
        self.power.top(self.size)
    }
}

/// Half the harmonic mean of two sizes: about the smaller.
pub(super) fn joint_size(a: f64, b: f64) -> f64 {
    a * b / (a + b)
}

/// The edges between a group and another. An edge's level is that of its sparser end.
#[derive(Clone, Copy)]
pub(super) struct Border {
    pub other: u32,
    /// Their total weight.
    pub cut: f64,
    level_sum: f64,
    /// Their lowest level.
    pub saddle: f64,
    power: Power,
    /// The length of the shortest.
    pub gap: f64,
}

impl Border {
    #[inline(always)]
    pub fn edge(other: u32, weight: f64, length: f64, level: f64, power: Power) -> Self {
        Self {
            other,
            cut: weight,
            level_sum: weight * level,
            saddle: level,
            power: power.times(weight),
            gap: length,
        }
    }

    #[inline(always)]
    fn add(&mut self, more: &Self) {
        let lower = |a: f64, b: f64| if b < a { b } else { a };
        self.cut += more.cut;
        self.level_sum += more.level_sum;
        self.saddle = lower(self.saddle, more.saddle);
        self.power = self.power.plus(more.power);
        self.gap = lower(self.gap, more.gap);
    }

    pub fn towards(self, other: u32) -> Self {
        Self { other, ..self }
    }

    pub fn mean(&self) -> f64 {
        self.level_sum / self.cut
    }

    pub fn top(&self) -> f64 {
        self.power.top(self.cut)
    }
}

/// Adds up borders that lead to the same group.
pub(super) struct Gatherer {
    /// Each group's place in `found` plus one; zero between uses.
    places: Vec<u32>,
    found: Vec<Border>,
}

impl Gatherer {
    pub fn new(groups: usize) -> crate::Result<Self> {
        Ok(Self { places: crate::memory::zeros(groups)?, found: Vec::new() })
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

    #[inline(always)]
    pub fn prefetch(&self, group: usize) {
        crate::memory::prefetch_one(&self.places[group]);
    }

    /// Hands over the sums, and starts afresh.
    pub fn drain(&mut self) -> std::vec::Drain<'_, Border> {
        self.found.iter().for_each(|border| self.places[border.other as usize] = 0);
        self.found.drain(..)
    }
}
