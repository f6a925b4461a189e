//! Allocation that fails with an error, where `Vec` would abort the process.

use std::marker::PhantomData;

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::{Error, Result};

/// Kept free after each large allocation, for the small buffers that are not checked.
const HEADROOM: usize = 32 << 20;
const LARGE: u128 = 1 << 18;
/// Fewer cheap items than this are not worth waking another thread for.
pub(crate) const GRAIN: usize = 4096;

/// Checks that `count` values of `T` could be allocated now.
pub(crate) fn ensure<T>(count: u128) -> Result<()> {
    let bytes = count * size_of::<T>() as u128;
    if bytes < LARGE {
        return Ok(());
    }
    let mut probe = Vec::<u8>::new();
    let wanted = usize::try_from(bytes).unwrap_or(usize::MAX).saturating_add(HEADROOM);
    let outcome = probe.try_reserve_exact(wanted);
    // The optimiser may remove an allocation that nothing looks at.
    std::hint::black_box(&mut probe);
    outcome.map_err(|_| Error::OutOfMemory(bytes))
}

/// A zeroed `rows` x `columns` table, whose pages cost nothing until they are written.
pub(crate) fn table<T: Zeroable>(rows: usize, columns: usize) -> Result<Vec<T>> {
    let count = rows as u128 * columns as u128;
    ensure::<T>(count)?;
    bytemuck::try_zeroed_vec(rows * columns)
        .map_err(|()| Error::OutOfMemory(count * size_of::<T>() as u128))
}

pub(crate) fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    table(len, 1)
}

pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    reserve(&mut values, len)?;
    Ok(values)
}

/// Makes room for `extra` more values.
pub(crate) fn reserve<T>(values: &mut Vec<T>, extra: usize) -> Result<()> {
    if values.capacity() - values.len() >= extra {
        return Ok(());
    }
    let count = (values.len() as u128 + extra as u128).max(2 * values.capacity() as u128);
    ensure::<T>(count)?;
    values.try_reserve(extra).map_err(|_| Error::OutOfMemory(count * size_of::<T>() as u128))
}

pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = with_capacity(len)?;
    values.resize(len, value);
    Ok(values)
}

/// `[value(0), value(1), ...]`, computed in parallel.
pub(crate) fn tabulate<T: Send>(
    len: usize,
    value: impl Fn(usize) -> T + Sync + Send,
) -> Result<Vec<T>> {
    let mut values = with_capacity(len)?;
    (0..len).into_par_iter().with_min_len(GRAIN).map(value).collect_into_vec(&mut values);
    Ok(values)
}

/// The numbers below `len` that pass `keep`, in order.
pub(crate) fn select(len: usize, keep: impl Fn(usize) -> bool) -> Result<Vec<u32>> {
    let mut kept = with_capacity(len)?;
    kept.extend((0..len as u32).filter(|&i| keep(i as usize)));
    Ok(kept)
}

/// The values at these places.
pub(crate) fn gather<T: Copy + Send + Sync>(values: &[T], places: &[u32]) -> Result<Vec<T>> {
    tabulate(places.len(), |i| values[places[i] as usize])
}

pub(crate) fn copy<T: Copy + Send + Sync>(values: &[T]) -> Result<Vec<T>> {
    tabulate(values.len(), |i| values[i])
}

/// The permutation that undoes `order`.
pub(crate) fn invert(order: &[u32]) -> Result<Vec<u32>> {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    let inverse = tabulate(order.len(), |_| AtomicU32::new(0))?;
    order.par_iter().enumerate().with_min_len(GRAIN).for_each(|(place, &item)| {
        inverse[item as usize].store(place as u32, Relaxed);
    });
    Ok(inverse.into_iter().map(AtomicU32::into_inner).collect())
}

/// A slice that threads fill in scattered, disjoint pieces.
pub(crate) struct Scatter<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
    /// The end of each piece that was handed out, by its start.
    #[cfg(debug_assertions)]
    taken: std::sync::Mutex<std::collections::BTreeMap<usize, usize>>,
}

// SAFETY: the only access is `piece`, whose callers keep the threads' pieces apart.
unsafe impl<T: Send> Sync for Scatter<'_, T> {}

impl<'a, T> Scatter<'a, T> {
    pub(crate) fn new(values: &'a mut [T]) -> Self {
        Self {
            start: values.as_mut_ptr(),
            len: values.len(),
            borrow: PhantomData,
            #[cfg(debug_assertions)]
            taken: Default::default(),
        }
    }

    /// Starts to load a short piece that will soon be written.
    #[inline]
    pub(crate) fn prefetch(&self, start: usize, len: usize) {
        prefetch(std::ptr::slice_from_raw_parts(self.start.wrapping_add(start), len));
    }

    /// # Safety
    /// No other piece may overlap this one. A build with debug assertions checks that.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn piece(&self, start: usize, len: usize) -> &mut [T] {
        assert!(start <= self.len && len <= self.len - start);
        #[cfg(debug_assertions)]
        if len > 0 {
            let mut taken = self.taken.lock().expect("no pieces have overlapped");
            let last = taken.range(..start + len).next_back();
            assert!(last.is_none_or(|(_, &end)| end <= start), "two pieces overlap at {start}");
            taken.insert(start, start + len);
        }
        // SAFETY: the range lies in the borrowed slice, and the caller vouches for exclusivity.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(start), len) }
    }
}

/// Extends the values with zeros to at least `len`.
pub(crate) fn lengthen<T: Zeroable + Clone>(values: &mut Vec<T>, len: usize) -> Result<()> {
    if let Some(extra) = len.checked_sub(values.len()) {
        reserve(values, extra)?;
        values.resize(len, T::zeroed());
    }
    Ok(())
}

/// Starts to load a value that will soon be needed.
#[inline(always)]
pub(crate) fn prefetch_one<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults or reads for the program.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(value.cast());
    }
    let _ = value;
}

/// Starts to load a value into the second-level cache only.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(crate) fn prefetch_far<T>(value: *const T) {
    // SAFETY: as for `prefetch_one`.
    unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(value.cast()) }
}

/// Starts to load up to the first two kilobytes of a slice. The processor follows from there.
#[inline(always)]
pub(crate) fn prefetch_start<T>(values: &[T]) {
    let bytes = values.as_ptr().cast::<u8>();
    (0..size_of_val(values).min(2048))
        .step_by(64)
        .for_each(|at| prefetch_one(bytes.wrapping_add(at)));
}

/// Starts to load the ends and the middle of a short slice.
#[inline(always)]
pub(crate) fn prefetch<T>(values: *const [T]) {
    for offset in [0, values.len() / 2, values.len().saturating_sub(1)] {
        prefetch_one(values.cast::<T>().wrapping_add(offset));
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    #[test]
    #[should_panic(expected = "two pieces overlap at 1")]
    fn overlapping_pieces_are_caught() {
        let mut values = [0; 8];
        let scatter = super::Scatter::new(&mut values);
        for start in [4, 2, 1] {
            // SAFETY: each piece is dropped at once, and the one that overlaps is never made.
            unsafe { scatter.piece(start, 2) };
        }
    }
}
