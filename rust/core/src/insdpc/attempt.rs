//! The method for one k.

use std::sync::{Arc, Mutex, PoisonError};

use super::similarity::Ins;
use super::vote::{self, GROWTH_LIMIT};
use crate::decision::Peaks;
use crate::graph::{Data, Repeated};
use crate::{Job, Result, memory};

pub(super) struct Attempt {
    items: Repeated<'static>,
    ins: Ins,
    /// The last centres, and their labels.
    last: Mutex<(Vec<u32>, Arc<Vec<u32>>)>,
}

impl Attempt {
    pub fn new(data: &Data, k: usize, distinct: bool, job: &Job) -> Result<Self> {
        let items = match distinct {
            true => Repeated::distinct(data)?,
            // No list, however it grows, reaches the copies beyond these.
            false => Repeated::new(data, GROWTH_LIMIT.max(k).saturating_add(1), k.max(1), job)?,
        };
        Ok(Self::leading(data, &items, &[k.min(items.searcher.len())], 1, job)?.swap_remove(0))
    }

    /// See [`Ins::leading`].
    pub fn leading(
        data: &Data,
        items: &Repeated,
        ks: &[usize],
        needed: usize,
        job: &Job,
    ) -> Result<Vec<Self>> {
        let lists = items.searcher.neighbors(ks.iter().copied().fold(1, usize::max), job)?;
        let mut batch = Ins::leading(&items.searcher, &lists, &items.weights, ks, needed, job)?;
        // A far pile of copies would fill its own list. As one point, it must not claim strangers.
        let counts = if items.weights.is_empty() { &data.copies.counts[..] } else { &[] };
        let least = counts.iter().copied().min().unwrap_or(1);
        for ins in &mut batch {
            let piles = (0..counts.len()).filter(|&point| counts[point] > least);
            piles
                .for_each(|point| ins.isolate_if_unlisted(items.searcher.position[point] as usize));
        }
        Ok(batch
            .into_iter()
            .map(|ins| Self { items: items.detach(), ins, last: Mutex::default() })
            .collect())
    }

    pub fn k(&self) -> usize {
        self.ins.k
    }

    /// The decision graph, by row.
    pub fn peaks(&self, data: &Data, job: &Job) -> Result<Peaks> {
        let Repeated { searcher, rows, weights } = self.items.attach(data)?;
        let counts = &data.copies.counts;
        if !weights.is_empty() || counts.iter().all(|&count| count == counts[0]) {
            return Peaks::new(&searcher, &self.ins.density, job)?.of_rows(&rows);
        }
        // Distinct points alone would not show where rounded values are dense.
        let (lists, k) = (searcher.neighbors(self.k(), job)?, self.k());
        let logs =
            memory::tabulate(counts.len(), |p| f64::from(counts[searcher.index[p] as usize]).ln())?;
        let density = memory::tabulate(logs.len(), |p| {
            let mean =
                lists.of(p)[..k].iter().map(|&other| logs[other as usize]).sum::<f64>() / k as f64;
            (self.ins.density[p] * mean.exp()).min(f64::MAX)
        })?;
        Peaks::new(&searcher, &density, job)?.of_rows(&rows)
    }

    /// Each row's label, given the rows of the centres.
    pub fn labels(&self, data: &Data, centers: &[u32], job: &Job) -> Result<Arc<Vec<u32>>> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let (known, labels) = &*last()
            && known == centers
            && !known.is_empty()
        {
            return Ok(labels.clone());
        }
        let Repeated { searcher, rows, .. } = self.items.attach(data)?;
        let seeds: Vec<u32> = centers.iter().map(|&row| rows.item(row as usize) as u32).collect();
        let lists = searcher.neighbors(self.k(), job)?;
        let found = vote::assign(&searcher, &lists, &self.ins, &seeds, job)?;
        // A point's rows all take the label of its first, or of the centre among them.
        let points = &data.copies.points;
        let first = |point: usize| rows.item(points.row(point as u32) as usize);
        let mut labels = memory::tabulate(data.copies.len(), |point| {
            found[searcher.position[first(point)] as usize]
        })?;
        centers.iter().zip(0..).for_each(|(&row, label)| labels[points.item(row as usize)] = label);
        let labels = Arc::new(points.by_row(labels)?);
        *last() = (centers.to_vec(), labels.clone());
        Ok(labels)
    }
}
