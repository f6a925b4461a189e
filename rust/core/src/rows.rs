//! Rows of unequal length.

use rayon::prelude::*;

use crate::job::{no_scratch, spans};
use crate::{Error, Job, Result, memory};

/// Rows of unequal length, stored end to end as in a CSR matrix.
#[derive(Debug, Clone)]
pub struct Rows<T> {
    /// Where each row starts in `items`, and then where the last one ends.
    pub starts: Vec<usize>,
    /// The items of all rows.
    pub items: Vec<T>,
}

impl<T> Rows<T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items of one row.
    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.items[self.starts[row]..self.starts[row + 1]]
    }

    /// Every row, to be written in parallel.
    pub(crate) fn rows_mut(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> {
        let mut rest = &mut self.items[..];
        self.starts.windows(2).map(move |ends| {
            let row;
            (row, rest) = std::mem::take(&mut rest).split_at_mut(ends[1] - ends[0]);
            row
        })
    }
}

impl<T: bytemuck::Zeroable + Send> Rows<T> {
    /// Zeroed rows of the given lengths.
    pub(crate) fn zeroed(lengths: impl ExactSizeIterator<Item = usize>) -> Result<Self> {
        let mut starts = memory::with_capacity(lengths.len() + 1)?;
        let mut total = 0;
        starts.push(0);
        starts.extend(lengths.map(|length| {
            total += length;
            total
        }));
        Ok(Self { starts, items: memory::zeros(total)? })
    }

    /// Calls `write(scratch, row number, row)` for every row, in parallel.
    pub(crate) fn fill<S>(
        &mut self,
        job: &Job,
        scratch: impl Fn() -> Result<S> + Sync,
        write: impl Fn(&mut S, usize, &mut [T]) + Sync,
    ) -> Result<()> {
        let (starts, items) = (&self.starts, memory::Scatter::new(&mut self.items));
        job.share(spans(starts.len() - 1, 256), scratch, |scratch, rows| {
            for row in rows {
                // SAFETY: rows do not overlap, and each belongs to one task.
                let items = unsafe { items.piece(starts[row], starts[row + 1] - starts[row]) };
                write(scratch, row, items);
            }
            Ok(())
        })
    }
}

impl<T: bytemuck::Zeroable + Copy + Send + Sync> Rows<T> {
    /// Rows of unknown lengths: `find(scratch, row number, empty list)` fills each, in parallel.
    pub(crate) fn collect<S>(
        count: usize,
        job: &Job,
        scratch: impl Fn() -> Result<S> + Sync,
        find: impl Fn(&mut S, usize, &mut Vec<T>) + Sync,
    ) -> Result<Self> {
        const TASK: usize = 64;
        let mut lengths = memory::zeros::<usize>(count)?;
        let mut parts = memory::filled(count.div_ceil(TASK), Vec::new())?;
        let tasks = parts.iter_mut().zip(lengths.chunks_mut(TASK)).zip(spans(count, TASK));
        let scratch = || Ok((scratch()?, Vec::new(), Vec::new()));
        job.share(tasks, scratch, |(scratch, found, all), ((part, lengths), rows)| {
            all.clear();
            for (length, row) in lengths.iter_mut().zip(rows) {
                find(scratch, row, found);
                *length = found.len();
                memory::reserve(all, found.len())?;
                all.append(found);
            }
            part.try_reserve_exact(all.len())
                .map_err(|_| Error::OutOfMemory(size_of_val(&all[..]) as u128))?;
            part.extend_from_slice(all);
            Ok(())
        })?;
        let mut rows = Self::zeroed(lengths.into_iter())?;
        for (part, &start) in parts.iter().zip(rows.starts.iter().step_by(TASK)) {
            rows.items[start..][..part.len()].copy_from_slice(part);
        }
        Ok(rows)
    }
}

impl Rows<u32> {
    /// For each of `targets` numbers, the sources whose `list` holds it, in rising order.
    pub(crate) fn reverse<'a>(
        sources: usize,
        targets: usize,
        list: impl Fn(usize) -> &'a [u32] + Sync,
        job: &Job,
    ) -> Result<Self> {
        // Each thread owns a range of targets, and skips the blocks of sources that miss it.
        const BLOCK: usize = 256;
        let mut extents = memory::with_capacity(sources.div_ceil(BLOCK))?;
        let blocks = (0..sources.div_ceil(BLOCK)).into_par_iter().with_min_len(16);
        let block = |number: usize| number * BLOCK..sources.min((number + 1) * BLOCK);
        let extent = |number| {
            let listed = block(number).flat_map(&list);
            listed.fold((u32::MAX, 0), |(low, high), &t| (low.min(t), high.max(t)))
        };
        blocks.map(extent).collect_into_vec(&mut extents);
        let share = targets.div_ceil(rayon::current_num_threads()).max(memory::GRAIN);
        let near = |first: usize| {
            let overlaps = move |&(_, &(low, high)): &(usize, &(u32, u32))| {
                (low as usize) < first + share && high as usize >= first
            };
            extents.iter().enumerate().filter(overlaps).map(|(number, _)| block(number))
        };

        let mut counts = memory::zeros::<u32>(targets)?;
        job.share(counts.chunks_mut(share).enumerate(), no_scratch, |(), (part, counts)| {
            for sources in near(part * share) {
                job.check()?;
                for &target in sources.flat_map(&list) {
                    if let Some(count) =
                        counts.get_mut((target as usize).wrapping_sub(part * share))
                    {
                        *count += 1;
                    }
                }
            }
            Ok(())
        })?;
        let mut rows = Self::zeroed(counts.iter().map(|&count| count as usize))?;
        let (starts, items) = (&rows.starts, memory::Scatter::new(&mut rows.items));
        job.share(counts.chunks_mut(share).enumerate(), no_scratch, |(), (part, left)| {
            let starts = &starts[part * share..=part * share + left.len()];
            // SAFETY: these are the rows of this task's own targets.
            let items = unsafe { items.piece(starts[0], starts[left.len()] - starts[0]) };
            for sources in near(part * share) {
                job.check()?;
                for source in sources {
                    for &target in list(source) {
                        let own = (target as usize).wrapping_sub(part * share);
                        if let Some(left) = left.get_mut(own) {
                            items[starts[own + 1] - starts[0] - *left as usize] = source as u32;
                            *left -= 1;
                        }
                    }
                }
            }
            Ok(())
        })?;
        Ok(rows)
    }
}
