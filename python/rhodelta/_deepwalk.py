"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): the engine's walks, gensim's skip-gram."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from . import _checks, _core
from ._types import Integers, Reals

_NODES_AT_ONCE = 2**17
# gensim silently drops the rest of a longer sentence.
_LONGEST_WALK = 10_000


class Corpus(NamedTuple):
    n_walks: int
    walk_length: int
    window: int

    @classmethod
    def of(cls, n_walks: int | None, walk_length: int | None, window: int | None) -> Self:
        return cls(
            10 if n_walks is None else _checks.count("n_walks", n_walks, 1, 10**6),
            40
            if walk_length is None
            else _checks.count("walk_length", walk_length, 2, _LONGEST_WALK),
            5 if window is None else _checks.count("window", window, 1, _LONGEST_WALK),
        )


def _walks(
    runner: _core.Runner, graph: _core.Graph, n: int, corpus: Corpus, seed: int
) -> Iterator[Integers]:
    """Batches of walks, the same for each call. Each pass starts once at every node."""
    random, batch = np.random.default_rng(seed), max(1, _NODES_AT_ONCE // corpus.walk_length)
    for _ in range(corpus.n_walks):
        for starts in np.split(random.permutation(n), range(batch, n, batch)):
            walks = graph.walks(runner, starts, corpus.walk_length, int(random.integers(2**63)))
            yield walks.reshape(len(starts), -1)


def deepwalk(
    runner: _core.Runner, graph: _core.Graph, dimensions: int, corpus: Corpus, seed: int
) -> Reals:
    """One vector for each of the graph's nodes."""
    from gensim.models import Word2Vec

    n = len(graph.points())
    # Skip-gram's tree of words needs two.
    if n == 1:
        return np.ones((1, dimensions))
    visits = np.zeros(n, dtype=np.int64)
    for walks in _walks(runner, graph, n, corpus, seed):
        np.add.at(visits, walks.ravel(), 1)
    # One worker, because several race. Unsorted integer words keep word i in row i.
    model = Word2Vec(
        vector_size=dimensions,
        window=corpus.window,
        sg=1,
        hs=1,
        negative=0,
        sample=0,
        min_count=1,
        sorted_vocab=0,
        workers=1,
        seed=seed,
    )
    model.build_vocab_from_freq(dict(enumerate(visits.tolist())))

    # gensim reads on a thread of its own, which would outlive Ctrl-C and hang on an error.
    errors: list[Exception] = []
    abandoned = False

    def sentences() -> Iterator[list[int]]:
        try:
            for walks in _walks(runner, graph, n, corpus, seed):
                for walk in walks:
                    if abandoned:
                        return
                    yield walk.tolist()
        except Exception as error:
            errors.append(error)

    try:
        model.train(sentences(), total_examples=len(visits) * corpus.n_walks, epochs=1)
    finally:
        abandoned = True
    if errors:
        raise errors[0]
    return np.asarray(model.wv.vectors, dtype=np.float64)
