//! Clusters two rings with AutoPeaks: `cargo run --release --example two_rings`.

use rhodelta_core::autopeaks::{ClusterTree, Constants};
use rhodelta_core::graph::NeighborGraph;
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
    let (constants, settings) = (Constants::TUNED, Constants::TUNED.graph());
    let neighbors = space.neighbors(settings.list_length(), &job)?;
    let graph = NeighborGraph::of_space(&space, &neighbors, &settings, &job)?;
    let tree = ClusterTree::new(&graph, &constants, &job)?;
    let found = tree.layer(tree.default_layer, 1, false)?;

    let mut sizes = vec![0; found.centers.len()];
    for &label in &found.labels {
        sizes[label as usize] += 1;
    }
    println!("{} basins make clusters of {sizes:?} points", tree.peaks.len());
    Ok(())
}
