import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.spatial.transform import Rotation
from sklearn.datasets import make_blobs

import rhodelta
from molecules import tumbled
from rhodelta import _summary

Figure = pytest.importorskip("matplotlib.figure").Figure
plot = rhodelta.plot

X, TRUTH = make_blobs(240, centers=[[0, 0], [12, 0], [0, 20]], random_state=0)


@pytest.fixture
def ax():
    figure = Figure((7, 5))
    yield figure.subplots()
    figure.savefig(io.BytesIO(), dpi=30)


@pytest.fixture(scope="module")
def peaks():
    return rhodelta.AutoPeaks(3).fit(X)


@pytest.fixture(scope="module")
def yacare():
    return rhodelta.YACARE().fit(X)


def drawn_points(ax, labels):
    """Undo the grouping by colour."""
    points = np.empty((len(labels), 2))
    points[np.argsort(labels, kind="stable")] = np.vstack([line.get_xydata() for line in ax.lines])
    return points


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_decision_graph(peaks, ax):
    assert plot.decision_graph(peaks, ax=ax) is ax
    points = np.column_stack([peaks.density_, peaks.delta_])
    assert_array_equal(drawn_points(ax, peaks.labels_), points)
    assert_array_equal(ax.collections[0].get_offsets(), points[peaks.center_indices_])


@pytest.mark.parametrize(
    "form", [X, squareform(pdist(X)), pdist(X)], ids=["X", "square", "condensed"]
)
def test_reordered_matrix(form, ax):
    model = rhodelta.YACARE(metric="euclidean" if form is X else "precomputed").fit(form)
    plot.reordered_matrix(model, form, vmax=5, ax=ax)
    assert_allclose(ax.images[0].get_array(), squareform(pdist(X[model.ordering_])), atol=1e-9)
    assert ax.images[0].get_clim() == (0, 5)
    boxes = [(box.get_x(), box.get_x() + box.get_width()) for box in ax.patches]
    assert_array_equal(boxes, model.runs_)


def test_a_large_reordered_matrix_is_sampled(peaks, ax):
    plot.reordered_matrix(peaks, X, resolution=30, ax=ax)
    blocks = np.asarray(ax.images[0].get_array()).reshape(3, 10, 3, 10).mean(axis=(1, 3))
    assert_array_equal(blocks < 5, np.eye(3, dtype=bool))
    assert "30 of 240" in ax.get_title()


def test_stencil(yacare, ax):
    curve, cutoff = plot.stencil(yacare, ax=ax).lines
    assert_array_equal(curve.get_ydata(), yacare.stencil_)
    assert curve.get_xdata()[0] == yacare.stencil_width_
    assert cutoff.get_ydata()[0] == yacare.cutoff_
    n_runs = len(yacare.runs_)
    assert texts(ax)[:n_runs] == [
        str(c) for c in yacare.labels_[yacare.ordering_[yacare.runs_[:, 0]]]
    ]
    assert texts(ax)[n_runs:] == [str(run) for run in range(n_runs)]


def test_cutoff_scores(yacare, ax):
    curve, cutoff = plot.cutoff_scores(yacare, ax=ax).lines
    assert_array_equal(curve.get_xydata().T, [yacare.cutoffs_, yacare.scores_])
    assert cutoff.get_xdata()[0] == yacare.cutoff_


@pytest.mark.parametrize(("budget", "tolerance"), [(1000, 1e-6), (150, 0.15)])
def test_cluster_distances(peaks, ax, monkeypatch, budget, tolerance):
    monkeypatch.setattr(_summary, "_MOST_POINTS", budget)
    plot.cluster_distances(peaks, X, deviations=True, ax=ax)
    groups = [X[peaks.labels_ == cluster] for cluster in range(3)]
    means = [[(pdist(a) if a is b else cdist(a, b)).mean() for b in groups] for a in groups]
    assert_allclose(ax.images[0].get_array(), means, rtol=tolerance)
    assert ("up to 50 points" in ax.get_title()) == (budget == 150)
    assert sum("±" in text for text in texts(ax)) == 9


@pytest.mark.parametrize("max_leaves", [3, 6, 10_000])
def test_basin_tree_keeps_every_cluster(peaks, ax, max_leaves):
    branches, leaves = plot.basin_tree(peaks, max_leaves=max_leaves, ax=ax).collections
    n_leaves = len(leaves.get_offsets())
    assert min(max_leaves, len(peaks.tree_) + 1) <= n_leaves <= 2 * max_leaves
    assert len(branches.get_segments()) == 2 * (n_leaves - 1)
    assert max(segment[:, 1].max() for segment in branches.get_segments()) == peaks.tree_[-1, 2]
    counts = [labels.max() + 1 for labels in peaks.layers_]
    layers = [f"layer {number}: {count}" for number, count in enumerate(counts)]
    assert sorted(texts(ax)) == ["0", "1", "2", *layers]
    assert [1 + (peaks.tree_[:, 2] > line.get_ydata()[0]).sum() for line in ax.lines] == counts


TURNED = np.pad(X, [(0, 0), (0, 1)]) @ Rotation.random(None, 0).as_matrix()


@pytest.mark.parametrize(
    ("data", "metric"),
    [(X, "euclidean"), (TURNED, "euclidean"), (pdist(X), "precomputed")],
    ids=["plane", "principal components", "classical scaling"],
)
def test_flat_data_keeps_its_distances_in_the_plane(data, metric, ax):
    model = rhodelta.DPC(3, metric=metric).fit(data)
    plot.clusters(model, data, ax=ax)
    assert_allclose(pdist(drawn_points(ax, model.labels_)), pdist(X), atol=1e-6)
    assert texts(ax) == ["0", "1", "2"]


def test_frames_are_superposed_before_projection(ax):
    rng = np.random.default_rng(0)
    states = np.arange(40) % 2
    frames = rng.normal(size=(2, 9, 3))[states] @ Rotation.random(40, 0).as_matrix()
    plot.clusters(states, frames + rng.normal(size=(40, 1, 3)), ax=ax)
    points = drawn_points(ax, states)
    assert_allclose(points, points[states], atol=1e-6)
    assert np.linalg.norm(points[0] - points[1]) > 0.5


def test_angles_either_side_of_the_period_are_drawn_together(ax):
    angles = np.tile([[179.9] * 3, [-179.9] * 3, [0.0] * 3], (10, 1))
    model = rhodelta.DPC(2, period=360).fit(angles)
    near, far = pdist(drawn_points(plot.clusters(model, angles, ax=ax), model.labels_)[:3])[:2]
    assert near < far / 100


def test_timeline(ax):
    labels = np.array([0, 0, -1, 4, 0])
    plot.timeline(labels, [0, 2, 4, 6, 8], ax=ax)
    lanes = [tick.get_text() for tick in ax.get_yticklabels()]
    points = drawn_points(ax, labels).astype(int)
    assert [lanes[lane] for lane in points[:, 1]] == ["0", "0", "noise", "4", "0"]
    assert points[:, 0].tolist() == [0, 2, 4, 6, 8]


def test_confusion_matrix(ax):
    plot.confusion_matrix(["$a_$", "$a_$", "b", "b"], [1, 1, 0, -1], ax=ax)
    assert_array_equal(ax.images[0].get_array(), [[1, 0, 0], [0, 0.5, 0.5]])
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["1", "0", "noise"]
    assert "75.0%" in ax.get_title()


def test_sixty_clusters_and_noise_have_their_own_colours():
    assert pdist(plot.cluster_colors(np.arange(-1, 60))).min() > 0.03
    assert_array_equal(plot.cluster_colors([12]), plot.cluster_colors(range(60))[[12]])


def test_dots_have_their_clusters_colour_however_high_its_number(ax):
    labels = np.array([301, 10**12 + 5])
    plot.timeline(labels, ax=ax)
    dots = sorted(ax.lines, key=lambda line: line.get_xdata()[0])
    assert_array_equal([line.get_color() for line in dots], plot.cluster_colors(labels))


def test_the_wrong_estimator_is_named(peaks, yacare):
    with pytest.raises(ValueError, match="needs a fitted YACARE"):
        plot.stencil(peaks)
    with pytest.raises(ValueError, match="needs a fitted AutoPeaks"):
        plot.basin_tree(yacare)
    with pytest.raises(ValueError, match="240 labels"):
        plot.clusters(peaks, X[:10])


def test_figures_of_many_clusters_show_the_largest_and_say_so():
    sizes = np.where(np.arange(150) % 3, 6, 4)
    truth = np.repeat(np.arange(150), sizes)
    points = np.random.default_rng(0).normal(size=(len(truth), 2)) + 50 * truth[:, None]
    model = rhodelta.DPC(150).fit(points)
    large = np.flatnonzero(np.bincount(model.labels_) == 6)
    axes = Figure().subplots(4)

    plot.cluster_distances(model, points, ax=axes[0])
    means = rhodelta.cluster_distances(points, model.labels_)[0]
    assert_allclose(axes[0].images[0].get_array(), means[np.ix_(large, large)])
    plot.timeline(model, ax=axes[1])
    drawn = np.concatenate([line.get_xdata() for line in axes[1].lines])
    assert_array_equal(np.sort(drawn), np.flatnonzero(sizes[truth] == 6))
    for ax in axes[:2]:
        assert [int(tick.get_text()) for tick in ax.get_yticklabels()] == large[::2].tolist()
    plot.confusion_matrix(truth, model, ax=axes[2])
    assert_array_equal(axes[2].images[0].get_array(), np.eye(100))
    plot.clusters(model, points, ax=axes[3])
    assert set(map(int, texts(axes[3]))) <= set(large)
    assert all("100 largest" in ax.get_title() and "150" in ax.get_title() for ax in axes)


def test_two_states_of_equal_spread_are_drawn_alike(ax):
    """On a frame of one mirror image, the other's best turn is ill defined, and smears it."""
    rng, states = np.random.default_rng(0), np.arange(600) % 2
    turn = np.linspace(0, 4 * np.pi, 12)
    helix = np.column_stack([np.cos(turn), np.sin(turn), turn / 4])
    frames = helix * np.array([[1, 1, 1], [1, -1, 1]])[states, None]
    plot.clusters(states, tumbled(frames + rng.normal(scale=0.15, size=frames.shape)), ax=ax)
    points = drawn_points(ax, states)
    first, second = (np.linalg.norm(points[states == state].std(axis=0)) for state in (0, 1))
    assert 0.7 < first / second < 1.4


def test_angles_are_drawn_in_degrees(ax):
    values = np.column_stack([X[:, 0] / 10, X[:, 1]])
    plot.clusters(
        TRUTH, values, columns=["phi (rad)", "d"], units=["", "nm"], period=[2 * np.pi, 0], ax=ax
    )
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("phi (°)", "d (nm)")
    assert_allclose(drawn_points(ax, TRUTH), np.column_stack([np.degrees(values[:, 0]), X[:, 1]]))


def test_fast_exchange_is_drawn_as_shares_of_time(ax):
    labels = np.r_[np.tile([0, 1, 1, 1], 5000), np.tile([0, 0, 0, 1], 5000)]
    labels[123] = 2
    plot.timeline(labels, np.tile(np.arange(20_000), 2), replica=np.arange(40_000) // 20_000, ax=ax)
    first, second, rare = (band.get_data() for band in ax.patches)
    thickness = (first.values - first.baseline) / (
        first.values - first.baseline + second.values - second.baseline
    )
    assert_allclose(thickness, np.repeat([0.25, 0.75], 100), atol=0.01)
    assert np.flatnonzero(rare.values > rare.baseline).tolist() == [0]
    assert (first.edges[-1], ax.lines[0].get_xdata()[0]) == (39_999, 19_999.5)


def test_populations(ax):
    found = rhodelta.thermodynamics.populations(TRUTH, 1 + TRUTH, replica=np.arange(240) // 120)
    plot.populations(found, ax=ax)
    assert_allclose([bar.get_height() for bar in ax.patches], [100 / 6, 200 / 6, 50])
    assert_allclose(
        [np.ptp(bar[:, 1]) for bar in ax.collections[0].get_segments()], 200 * found.errors
    )
    assert_allclose(ax.lines[-1].get_ydata(), 100 * found.by_replica.ravel())


def test_the_free_energy_surface_outlines_each_state(ax):
    rng, states = np.random.default_rng(0), np.arange(4000) % 2
    middles = np.array([[-60, -45], [60, 100]])
    angles = np.radians(middles[states] + rng.normal(scale=12, size=(4000, 2)))
    plot.free_energy_surface(states, angles, period=2 * np.pi, temperature=300, ax=ax)
    assert_allclose([ax.get_xlim(), ax.get_ylim()], [[-180, 180]] * 2)
    assert ax.figure.axes[1].get_ylabel() == "free energy (kJ/mol)"
    surface, *outlines = ax.collections
    assert surface.get_paths()[0].contains_points(middles).all()
    inside = [outline.get_paths()[0].contains_points(middles) for outline in outlines]
    assert_array_equal(inside, np.eye(2))
