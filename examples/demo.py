"""Cluster real data that scikit-learn ships, with no parameters, and print scores and times."""

from time import perf_counter

from sklearn import datasets
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import minmax_scale

from rhodelta import DPC, DPCTF, INSDPC, YACARE, AutoPeaks

models = [AutoPeaks(), DPC(), INSDPC(), DPCTF(), YACARE(), HDBSCAN(15, copy=True)]
for name in ("digits", "wine", "breast_cancer"):
    X, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name != "digits":
        # Their columns have different units, and rhodelta never rescales by itself.
        X = minmax_scale(X)
    print(f"\n{name}: {X.shape[0]} x {X.shape[1]}, {len(set(truth))} classes")
    print(f"  {'method':10} {'clusters':>8} {'noise':>6} {'ARI':>6} {'time':>10}")
    for model in models:
        # A first small fit, so that the time does not include imports.
        model.fit(X[:50])
        start = perf_counter()
        labels = model.fit_predict(X)
        milliseconds = 1000 * (perf_counter() - start)
        print(
            f"  {type(model).__name__:10} {labels.max() + 1:8} {(labels < 0).mean():6.0%}",
            f"{adjusted_rand_score(truth, labels):6.2f} {milliseconds:7.1f} ms",
        )
