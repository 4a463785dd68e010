from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Ridge
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeRegressor

from passerby.classifiers import Cascade, LinearSvm, MutualCascade, PartVoting, RbfSvm, Rvfl
from passerby.classifiers.adaboost import boost, discrete, gentle
from passerby.classifiers.growing import Table
from passerby.classifiers.voting import vote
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


@pytest.mark.parametrize("precomputed", [0, 10**6])
def test_rbf_svm_gives_scikit_learns_decision_values(lesson_of, monkeypatch, precomputed):
    monkeypatch.setattr("passerby.classifiers.rbf.MAX_PRECOMPUTED", precomputed)
    vectors, labels = labelled(*blobs())
    ours = RbfSvm(gamma=2, rounds=1).fit(lesson_of(*blobs())).score(Windows.of(vectors))
    scaled = minmax_scale(vectors)
    np.testing.assert_allclose(
        ours, SVC(C=2, gamma=2).fit(scaled, labels).decision_function(scaled), atol=0.01
    )


def test_mutual_cascade_refuses_a_near_copy_of_a_chosen_dimension(lesson_of):
    rng = np.random.default_rng(0)
    (positives, _), (_, pool) = blobs(600), blobs(20_000, seed=1)
    data = [np.hstack([each, each + rng.normal(0, 5, each.shape)]).astype("f") for each in (positives, pool)]

    def twins(cascade):
        used = {d for forest in cascade.fit(lesson_of(*data)).forests for d in forest.dimensions[:, 0]}
        return sum(d + 9 in used for d in used)

    assert twins(Cascade(stages=3)) > 0
    assert twins(MutualCascade(stages=3)) == 0


def test_votes_follow_adaboost():
    labels = np.array([1.0] * 5 + [-1.0] * 5)
    wrong = np.zeros((3, 10), bool)
    wrong[0, [0, 1, 2]] = wrong[1, [3]] = wrong[2, :] = True
    alphas = 0.5 * np.log([(1 - 1 / 6) / (1 / 6), 0.9 / 0.1, 0.501 / 0.499])
    np.testing.assert_allclose(vote(np.where(wrong, -labels, labels), labels), alphas / alphas.sum())


def test_part_voting_gains_from_each_set(lesson_of):
    lesson = replace(lesson_of(*blobs(1500)), sets=[slice(0, 4), slice(4, 9)])
    vectors, labels = labelled(*blobs(3000, seed=1))

    def accuracy(sets):
        scorer = PartVoting(rounds=1, parts=1, costs=(1,)).fit(replace(lesson, sets=sets))
        return (scorer.score(Windows.of(vectors)) * labels > 0).mean()

    assert accuracy(lesson.sets) > max(accuracy(lesson.sets[:1]), accuracy(lesson.sets[1:])) + 0.03
