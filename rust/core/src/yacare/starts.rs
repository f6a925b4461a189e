//! The integral of Δd for many starts of the chain.

use super::band::{Memory, Weights};
use super::chain::Walker;
use super::stencil::along;
use crate::search::{TEAM, Unvisited};
use crate::{Job, Result, memory};

/// Up to this many points, a matrix of distances pays for itself over `MANY` chains.
const SMALL: usize = 2048;
const MANY: usize = 128;
/// The widest stencil whose table of weights, with `8 * width^2` entries, is still small.
const WIDEST: usize = 500;

/// The trapezoid integral of Δd along the chain from each of the positions.
///
/// If there are `repeats`, each position takes that many places in a chain.
pub(super) fn integrals(
    walker: Walker,
    starts: &[u32],
    repeats: &[u32],
    width: usize,
    job: &Job,
) -> Result<Vec<f64>> {
    let (space, n, many) = (walker.space, walker.space.len(), starts.len() >= MANY);
    if many && n <= SMALL && !space.is_matrix() {
        return space.tabulated(job, |matrix| {
            integrals(
                Walker::new(&space.in_space(matrix, job)?, walker.neighbors)?,
                starts,
                repeats,
                width,
                job,
            )
        });
    }
    let places = n.max(repeats.iter().map(|&count| count as usize).sum());
    // Remembering measures one row at a time, which suits points only if most is remembered.
    let remember =
        width <= WIDEST && (space.is_matrix() || many && Unvisited::is_cheap(space, job)?);
    let weights = remember.then(|| Weights::new(places, width)).transpose()?;

    // Chains from close starts need the same memory, so they follow each other.
    let mut turns = memory::select(starts.len(), |_| true)?;
    if many {
        let mut first = memory::zeros(n)?;
        walker.walk(&starts[..1], &mut first, job)?;
        let places = memory::invert(&first)?;
        turns.sort_unstable_by_key(|&turn| places[starts[turn as usize] as usize]);
    }
    let starts = memory::tabulate(turns.len(), |turn| starts[turns[turn] as usize])?;

    let mut found = memory::zeros(starts.len())?;
    let team = starts.len().div_ceil(rayon::current_num_threads()).clamp(1, TEAM);
    let scratch = || {
        Ok((
            memory::table(team, n)?,
            Memory::new(places, starts.len())?,
            memory::with_capacity(places)?,
        ))
    };
    job.begin("starts", starts.len() * places);
    job.share(
        found.chunks_mut(team).zip(starts.chunks(team)),
        scratch,
        |(orders, memory, repeated), (out, starts)| {
            walker.walk(starts, orders, job)?;
            for (integral, order) in out.iter_mut().zip(orders.chunks_exact(n)) {
                repeated.clear();
                for &position in &order[..repeats.len()] {
                    repeated
                        .extend(std::iter::repeat_n(position, repeats[position as usize] as usize));
                }
                let order = if repeats.is_empty() { order } else { &repeated[..] };
                *integral = match &weights {
                    Some(weights) => {
                        job.advance(places)?;
                        memory.integrate(space, weights, order, job)?
                    }
                    None => along(space, order, width, job)?
                        .windows(2)
                        .map(|pair| pair[0].midpoint(pair[1]))
                        .sum(),
                };
            }
            Ok(())
        },
    )?;
    let turns = memory::invert(&turns)?;
    memory::tabulate(turns.len(), |start| found[turns[start] as usize])
}
