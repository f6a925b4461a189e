//! Groups of basins with their borders, and the order in which they merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::borders::{Border, Gatherer};
use super::climb::Basins;
use crate::{Job, NONE, Result, memory};

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub size: f64,
    pub level_sum: f64,
    pub peak: f64,
    pub escape: f64,
    pub first_basin: u32,
}

impl Group {
    fn mean(&self) -> f64 {
        self.level_sum / self.size
    }
}

pub(super) struct Forest {
    pub groups: Vec<Group>,
    borders: Vec<Vec<Border>>,
    /// The group that each has become part of, or one on the way there; [`NONE`] if none.
    successor: Vec<u32>,
    pub merges: Vec<[u32; 2]>,
    gatherer: Gatherer,
    pub dimension: f64,
    flow: f64,
    pub nodes: f64,
}

fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

impl Forest {
    pub fn new(
        basins: &Basins,
        level: &[f64],
        borders: Vec<Vec<Border>>,
        dimension: f64,
        flow: f64,
    ) -> Result<Self> {
        let count = borders.len();
        let groups = memory::tabulate(count, |basin| {
            let members = basins.members.row(basin);
            let level_sum = members.iter().map(|&node| level[node as usize]).sum();
            Group {
                size: members.len() as f64,
                level_sum,
                peak: level[basins.summits[basin] as usize],
                escape: 1.5,
                first_basin: basin as u32,
            }
        })?;
        Ok(Self {
            groups,
            borders,
            successor: memory::filled(2 * count, NONE)?,
            merges: memory::with_capacity(count)?,
            gatherer: Gatherer::new(2 * count)?,
            dimension,
            flow,
            nodes: level.len() as f64,
        })
    }

    pub fn left(&self) -> usize {
        self.groups.len() - 2 * self.merges.len()
    }

    pub fn roots(&self) -> Vec<u32> {
        (0..self.groups.len() as u32).filter(|&g| self.successor[g as usize] == NONE).collect()
    }

    pub fn find(&mut self, mut group: u32) -> u32 {
        loop {
            let next = self.successor[group as usize];
            if next == NONE {
                return group;
            }
            match self.successor[next as usize] {
                NONE => return next,
                after => (self.successor[group as usize], group) = (after, after),
            }
        }
    }

    pub fn refresh(&mut self, group: u32) -> &[Border] {
        for border in std::mem::take(&mut self.borders[group as usize]) {
            let other = self.find(border.other);
            self.gatherer.add(Border { other, ..border });
        }
        self.borders[group as usize] = self.gatherer.finish();
        &self.borders[group as usize]
    }

    fn escape(&self, a: &Group, b: &Group, cut: f64) -> f64 {
        (a.size * b.size / (a.size + b.size) * self.flow / cut).ln()
    }

    fn linkage(&self, own: u32, border: &Border) -> f64 {
        let (a, b) = (&self.groups[own as usize], &self.groups[border.other as usize]);
        let dip =
            2.0 * (border.saddle - a.peak.max(b.peak)) + border.mean() - a.mean().max(b.mean());
        let joint = a.size * b.size / (a.size + b.size);
        (joint * joint.sqrt() / border.cut).ln() + 2.0 * dip
    }

    pub fn contrast(&self, own: u32, border: &Border) -> f64 {
        let (a, b) = (&self.groups[own as usize], &self.groups[border.other as usize]);
        let valley =
            border.saddle - (a.peak + b.peak) / 2.0 + border.mean() - (a.mean() + b.mean()) / 2.0;
        let inside = 0.8 * a.escape.min(b.escape) + 0.2 * a.escape.max(b.escape);
        self.dimension * valley + 0.5 * self.escape(a, b, border.cut) - inside
            + (a.size.min(b.size) / self.nodes).ln()
    }

    pub fn merge(&mut self, a: u32, b: u32) -> u32 {
        let new = self.groups.len() as u32;
        (self.successor[a as usize], self.successor[b as usize]) = (new, new);
        let mut cut = 0.0;
        for old in [a, b] {
            for border in std::mem::take(&mut self.borders[old as usize]) {
                match self.find(border.other) {
                    other if other == new => cut += border.cut / 2.0,
                    other => self.gatherer.add(Border { other, ..border }),
                }
            }
        }
        let (x, y) = (self.groups[a as usize], self.groups[b as usize]);
        let escape = self.escape(&x, &y, cut).max(x.escape).max(y.escape);
        self.groups.push(Group {
            size: x.size + y.size,
            level_sum: x.level_sum + y.level_sum,
            peak: x.peak.min(y.peak),
            escape,
            first_basin: x.first_basin.min(y.first_basin),
        });
        self.borders.push(self.gatherer.finish());
        self.merges.push([a.min(b), a.max(b)]);
        new
    }

    pub fn agglomerate(&mut self, threshold: f64, job: &Job) -> Result<()> {
        let (mut waiting, mut ready) = (BinaryHeap::new(), BinaryHeap::new());
        let mut fresh = self.roots();
        fresh.iter().for_each(|&g| drop(self.refresh(g)));
        loop {
            job.check()?;
            let limit = threshold - 0.5 * (self.left() as f64).ln();
            for own in fresh.drain(..) {
                for border in self.borders[own as usize].iter().filter(|border| border.other < own)
                {
                    let (contrast, entry) = (
                        self.contrast(own, border),
                        Reverse((sortable(self.linkage(own, border)), border.other, own)),
                    );
                    if contrast <= limit {
                        ready.push(entry)
                    } else {
                        waiting.push((Reverse(sortable(contrast)), entry))
                    }
                }
            }
            while waiting.peek().is_some_and(|top| top.0.0 <= sortable(limit)) {
                ready.extend(waiting.pop().map(|top| top.1));
            }
            let (a, b) = loop {
                let Some(Reverse((_, a, b))) = ready.pop() else { return Ok(()) };
                if self.successor[a as usize] == NONE && self.successor[b as usize] == NONE {
                    break (a, b);
                }
            };
            fresh.push(self.merge(a, b));
        }
    }
}
