//! The crate as a Rust caller sees it. The Python tests compare each stage with its definition.

use rhodelta_core::{
    Backend, Data, Error, Job, Layout, Metric, Options, Result, Searcher, Space, Values,
};
use rhodelta_core::{dpc, yacare};

const DIM: usize = 5;

/// Small whole numbers, so that ties and duplicates abound.
fn lattice(n: usize) -> Vec<f64> {
    (0..n * DIM)
        .map(|i| ((i as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20) as f64 % 4.0)
        .collect()
}

fn space(points: &[f64]) -> Result<Space<'_>> {
    Space::from_points(Values::F64(points), DIM, Metric::EUCLIDEAN, &Job::default())
}

#[test]
fn every_back_end_ranks_by_distance_then_index() -> Result<()> {
    let (n, k, job, points) = (300, 9, &Job::default(), lattice(300));
    let square = |i: usize, j: usize| {
        (0..DIM).map(|c| (points[i * DIM + c] - points[j * DIM + c]).powi(2)).sum::<f64>()
    };
    let nearest = |i: usize| {
        let mut others: Vec<usize> = (0..n).collect();
        others.sort_by_key(|&j| (j != i, square(i, j) as u64));
        others.into_iter().take(k).map(|j| j as i64)
    };
    let expected: Vec<i64> = (0..n).flat_map(nearest).collect();
    for backend in [Backend::Tree, Backend::Scan, Backend::Screen] {
        assert_eq!(
            Searcher::new(space(&points)?, Options { backend, ..Options::default() }, job)?
                .nearest_neighbors(k, job)?
                .1,
            expected
        );
    }
    Ok(())
}

#[test]
fn points_and_their_matrix_agree() -> Result<()> {
    let (job, rows) = (&Job::default(), lattice(200));
    let points = space(&rows)?;
    let values = points.pairwise_distances::<f64>(true, job)?;
    let matrix = Space::from_matrix(Values::F64(&values), Layout::Condensed, job)?;
    let results = |space: Space| -> Result<_> {
        let data = &Data::new(space, Options::default(), None, job)?;
        let peaks = dpc::fit(data, &dpc::Params::default(), &dpc::Cut::default(), job)?.peaks;
        Ok((peaks.density, peaks.delta, peaks.parent, yacare::chain(data, 7, job)?))
    };
    assert_eq!(results(points)?, results(matrix)?);
    Ok(())
}

#[test]
fn a_cancelled_job_stops() -> Result<()> {
    let job = Job::default();
    job.cancel();
    assert!(matches!(
        Searcher::new(space(&lattice(100))?, Options::default(), &Job::default())?
            .nearest_neighbors(5, &job),
        Err(Error::Cancelled)
    ));
    Ok(())
}

#[test]
fn bad_values_are_placed() {
    let mut points = lattice(10);
    points[7] = f64::NAN;
    let message = space(&points).err().map(|error| error.to_string());
    assert_eq!(message.as_deref(), Some("Input X contains NaN at row 1, column 2"));
}
