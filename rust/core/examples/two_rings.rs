//! Clusters two rings with AutoPeaks: `cargo run --release --example two_rings`.

use rhodelta_core::basins::{self, BasinTree};
use rhodelta_core::{Job, Metric, Result, Space, Values};

fn main() -> Result<()> {
    let point = |i: u32| {
        let (angle, wobble) = (f64::from(i) * 2.399, (f64::from(i) * 0.754).fract());
        let radius = if i.is_multiple_of(3) { 1.0 } else { 3.0 } + 0.5 * wobble;
        [radius * angle.cos(), radius * angle.sin()]
    };
    let points: Vec<f64> = (0..3000).flat_map(point).collect();

    let job = Job::default();
    let space = Space::from_points(Values::F64(&points), 2, Metric::Euclidean, &[], &job)?;
    let tree = BasinTree::new(&space, &space.neighbors(basins::NEIGHBORS, &job)?, &job)?.valleys;
    let cluster_of_basin = basins::cut(&tree.merges, 2)?;

    let mut sizes = [0; 2];
    for &basin in &tree.leaves {
        sizes[cluster_of_basin[basin as usize] as usize] += 1;
    }
    println!("{} basins make two clusters of {sizes:?} points", tree.summits.len());
    Ok(())
}
