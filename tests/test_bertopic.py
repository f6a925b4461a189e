"""AutoPeaks as the cluster model of real BERTopic."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import rhodelta

bertopic = pytest.importorskip("bertopic", reason="`make test-integrations` brings BERTopic")
THEMES = [
    ["planet", "orbit", "comet", "galaxy", "telescope", "star"],
    ["bread", "flour", "oven", "yeast", "butter", "dough"],
    ["violin", "tempo", "chord", "melody", "piano", "choir"],
]


def corpus(themes, seed):
    """Texts of one theme each, embedded near a direction that the theme has to itself."""
    rng = np.random.default_rng(seed)
    texts = [" ".join(rng.choice(THEMES[theme], 8)) for theme in themes]
    return texts, np.eye(32)[themes] + rng.normal(0, 0.05, (len(themes), 32))


@pytest.mark.parametrize("reducer", ["none", "pca"])
def test_topics_probabilities_and_transform(reducer, tmp_path):
    # Sizes differ, since BERTopic renumbers the clusters by size.
    themes = np.repeat([0, 1, 2], [80, 160, 120])
    texts, embeddings = corpus(themes, 0)
    embeddings[0] = -3
    clusterer = rhodelta.AutoPeaks()
    reduce = PCA(5) if reducer == "pca" else bertopic.dimensionality.BaseDimensionalityReduction()
    model = bertopic.BERTopic(
        umap_model=reduce, hdbscan_model=clusterer, calculate_probabilities=True
    )
    topics, probabilities = model.fit_transform(texts, embeddings)

    assert topics[0] == -1
    assert np.mean(np.array([2, 0, 1])[themes] == topics) > 0.97
    for topic, theme in enumerate([1, 2, 0]):
        assert {word for word, _ in model.get_topic(topic)[:6]} == set(THEMES[theme])
    assert_allclose(probabilities, clusterer.probabilities_)
    assert probabilities[0] == 0 < np.median(probabilities)
    assert_allclose(model.get_document_info(texts)["Probability"], probabilities)

    new_texts, new = corpus([0, 1, 2, 2], 1)
    new[3] = -4
    model.save(tmp_path / "model", serialization="pickle")
    for each in (model, bertopic.BERTopic.load(str(tmp_path / "model"))):
        assert list(each.transform(new_texts, new)[0]) == [2, 0, 1, -1]
