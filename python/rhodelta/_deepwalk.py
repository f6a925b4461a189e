"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): the engine's walks, gensim's skip-gram."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from . import _core
from ._types import Integers, Reals

_NODES_AT_ONCE = 2**17


@dataclass(frozen=True)
class Corpus:
    n_walks: int
    walk_length: int
    window: int
    learning_rate: float
    most_words: int | None = None


def _walks(
    runner: _core.Runner, graph: _core.Graph, n: int, cell: int, corpus: Corpus, seed: int
) -> Iterator[Integers]:
    """Batches of walks over cells, the same for each call. Each pass starts once in every cell."""
    random = np.random.default_rng(seed)
    batch, firsts = max(1, _NODES_AT_ONCE // corpus.walk_length), np.arange(0, n, cell)
    for _ in range(corpus.n_walks):
        for starts in np.split(random.permutation(firsts), range(batch, len(firsts), batch)):
            walks = graph.walks(runner, starts, corpus.walk_length, int(random.integers(2**63)))
            yield walks.reshape(len(starts), -1) // cell


def deepwalk(
    runner: _core.Runner, graph: _core.Graph, n: int, dimensions: int, corpus: Corpus, seed: int
) -> Reals:
    """One vector for each of the graph's ``n`` nodes."""
    from gensim.models import Word2Vec

    # Aligned runs of a power of two nodes are cells of the kd-tree. Each cell is one word.
    cell = 1 << ((n - 1) // (corpus.most_words or n)).bit_length()
    visits = np.zeros(-(-n // cell), dtype=np.int64)
    for walks in _walks(runner, graph, n, cell, corpus, seed):
        np.add.at(visits, walks.ravel(), 1)
    # One worker, because several race. Unsorted integer words keep word i in row i.
    model = Word2Vec(
        vector_size=dimensions,
        window=corpus.window,
        alpha=corpus.learning_rate,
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
            for walks in _walks(runner, graph, n, cell, corpus, seed):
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
    return np.asarray(model.wv.vectors, dtype=np.float64).repeat(cell, axis=0)[:n]
