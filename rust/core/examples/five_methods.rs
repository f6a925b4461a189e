//! Clusters two rings with each method: `cargo run --release --example five_methods`.

use rhodelta_core::autopeaks::{self, Constants};
use rhodelta_core::dpctf::{self, Features};
use rhodelta_core::{Centers, Clustering, Data, Job, Metric, Options, Result, Space, Values};
use rhodelta_core::{dpc, insdpc, yacare};

fn main() -> Result<()> {
    let point = |i: u32| {
        let (angle, wobble) = (f64::from(i) * 2.399, (f64::from(i) * 0.754).fract());
        let radius = if i.is_multiple_of(3) { 1.0 } else { 3.0 } + 0.5 * wobble;
        [radius * angle.cos(), radius * angle.sin()]
    };
    let points: Vec<f64> = (0..3000).flat_map(point).collect();

    // All five share the data, and so one search for neighbours.
    let job = &Job::default();
    let space = Space::from_points(Values::F64(&points), 2, Metric::EUCLIDEAN, job)?;
    let data = &Data::new(space, Options::default(), None, job)?;

    let fit = autopeaks::fit(data, &Constants::TUNED, job)?;
    show("AutoPeaks", &fit.cut(data, &autopeaks::Cut::default(), job)?);

    let cut = &dpc::Cut::default();
    let fit = dpc::fit(data, &dpc::Params::default(), cut, job)?;
    show("DPC", &fit.cut(data, cut, job)?.clustering);

    let centers = &Centers::Auto;
    let fit = insdpc::fit(data, &insdpc::Params::default(), centers, job)?;
    show("INSDPC", &fit.cut(data, centers, job)?);

    let graph = dpctf::radius_graph(data, None, true, job)?;
    let mut fit = dpctf::fit(data, &graph, Features::Stable { seed: 0, count: None }, job)?;
    show("DPCTF", &fit.cut(data, &dpctf::Cut::default(), job)?.clustering);

    let cut = &yacare::Cut::default();
    let fit = yacare::fit(data, &yacare::Params::default(), cut, job)?;
    show("YACARE", &fit.cut(data, cut, job)?.clustering);
    Ok(())
}

fn show(method: &str, found: &Clustering) {
    let size = |cluster: u32| found.labels.iter().filter(|&&label| label == cluster).count();
    let sizes: Vec<usize> = (0..found.centers.len() as u32).map(size).collect();
    println!("{method:9} finds clusters of {sizes:?} points");
}
