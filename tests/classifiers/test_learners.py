from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

from passerby.classifiers import Cascade, LinearSvm, Rvfl
from passerby.classifiers.adaboost import boost, discrete, gentle
from passerby.classifiers.growing import Table
from passerby.windows import Windows


def blobs(count=400, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(centre, 30, (count, 9)).clip(0, 255).astype(np.uint8) for centre in (140, 115))


def labelled(positives, negatives):
    return np.vstack([positives, negatives]), np.repeat([1, -1], [len(positives), len(negatives)])


def test_discrete_adaboost_matches_scikit_learn():
    vectors, labels = labelled(*blobs())
    *_, last = islice(boost(Table.of(*blobs()), discrete, 1, 1.0, lambda: np.arange(9), None), 15)
    oracle = AdaBoostClassifier(n_estimators=15).fit(vectors, labels)
    expected = oracle.decision_function(vectors) * oracle.estimator_weights_.sum() / 4
    np.testing.assert_allclose(last.sums, expected, atol=1e-6)


def test_gentle_adaboost_is_repeated_weighted_regression():
    vectors, labels = labelled(*blobs())
    expected = np.zeros(len(labels))
    for each in islice(boost(Table.of(*blobs()), gentle, 1, 1.0, lambda: np.arange(9), None), 15):
        stump = DecisionTreeRegressor(max_depth=1).fit(vectors, labels, np.exp(-labels * expected))
        expected += stump.predict(vectors)
        np.testing.assert_allclose(each.sums, expected, atol=1e-5)


def test_linear_svm_gives_scikit_learns_decision_values(lesson_of):
    vectors, labels = labelled(*blobs())
    ours = LinearSvm(c=0.5, rounds=1).fit(lesson_of(*blobs())).score(Windows.of(vectors))
    centred = (vectors - vectors.mean(axis=0)) / 255
    np.testing.assert_allclose(
        ours, LinearSVC(C=0.5).fit(centred, labels).decision_function(centred), atol=0.01
    )


@pytest.mark.parametrize("direct_links", [False, True])
def test_rvfl_is_ridge_regression_on_random_sigmoids(lesson_of, direct_links):
    vectors, labels = labelled(*blobs())
    net = Rvfl(nodes=7, rounds=1, direct_links=direct_links).fit(lesson_of(*blobs()))
    inputs = expit(vectors / 255 @ net.hidden_weights + net.hidden_biases)
    inputs = np.hstack([inputs, vectors / 255]) if direct_links else inputs
    expected = Ridge(1e-4 * len(labels)).fit(inputs, labels > 0).predict(inputs)
    np.testing.assert_allclose(net.score(Windows.of(vectors)), expected, atol=1e-3)
    assert expected.max() > 1


def test_each_cascade_stage_meets_its_targets(lesson_of):
    (positives, _), (_, pool) = blobs(600), blobs(30_000, seed=1)
    cascade = Cascade(stages=4, hit_rate=0.98).fit(lesson_of(positives, pool))
    assert len(cascade.forests) == 4
    for stages in range(1, 5):
        first = replace(cascade, forests=cascade.forests[:stages])
        assert first.score(Windows.of(positives)).mean() > 0.97**stages
        assert first.score(Windows.of(pool)).mean() < 0.56**stages
    passed, graded = cascade.score(Windows.of(pool)), replace(cascade, graded=True).score(Windows.of(pool))
    assert set(passed) == {0, 1}
    np.testing.assert_array_equal(passed == 1, graded >= 0)


def test_a_cascade_ends_when_no_negative_passes(lesson_of):
    positives, negatives = blobs()
    assert len(Cascade().fit(lesson_of(positives | 128, negatives & 127)).forests) == 1
