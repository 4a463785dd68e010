import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import huber

from passerby.boxes import from_xywh
from passerby.classifiers import BoxRegressor, Network
from passerby.classifiers.network import gradients
from passerby.classifiers.regressor import moved, offsets_between
from passerby.stored import Stored
from passerby.windows import Windows


def test_gradients_are_those_of_the_joint_loss():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(size=shape) for shape in ((5, 6), (6,), (6, 4), (4,))]
    inputs, kept = rng.normal(size=(20, 5)), 2.0 * rng.integers(2, size=(20, 6))
    targets = np.column_stack([rng.integers(2, size=20), rng.normal(size=(20, 3))])

    def loss(flat, which):
        own = [flat.reshape(p.shape) if i == which else p for i, p in enumerate(parameters)]
        outputs = np.maximum(inputs @ own[0] + own[1], 0) * kept @ own[2] + own[3]
        box = huber(1, outputs[:, 1:] - targets[:, 1:]).sum(axis=1) * targets[:, 0]
        return (np.logaddexp(0, outputs[:, 0]) - targets[:, 0] * outputs[:, 0] + 0.3 * box).mean()

    for which, slope in enumerate(gradients(parameters, inputs, kept, targets, 0.3)):
        np.testing.assert_allclose(
            slope.ravel(), approx_fprime(parameters[which].ravel(), loss, 1e-7, which), atol=1e-5
        )


def test_learns_what_no_line_can_and_is_stored_exactly(lesson_of):
    vectors = np.random.default_rng(0).normal(size=(6000, 6)).astype(np.float32)
    same = vectors[:, 0] * vectors[:, 1] > 0
    network = Network(units=32, epochs=30, input_dropout=0, learning_rate=0.1)
    net = network.fit(lesson_of(vectors[:4000][same[:4000]], vectors[:4000][~same[:4000]]))
    scores = net.score(Windows.of(vectors[4000:]))
    assert ((scores > 0) == same[4000:]).mean() > 0.93
    np.testing.assert_array_equal(
        network.restore(Stored(net.arrays()), 6).score(Windows.of(vectors[4000:])), scores
    )


def test_the_regressor_moves_windows_onto_their_people():
    rng = np.random.default_rng(0)
    windows = from_xywh(rng.uniform(50, 200, (500, 4)))
    offsets = rng.uniform(-0.1, 0.1, (500, 3))
    people = moved(windows, offsets)
    np.testing.assert_allclose(offsets_between(windows, people), offsets)
    vectors = (offsets @ rng.normal(size=(3, 40)) + 1).astype(np.float32)
    refiner = BoxRegressor(penalty=1e-4).fit(vectors[:400], offsets[:400])
    np.testing.assert_allclose(refiner.refine(windows[400:], vectors[400:]), people[400:], atol=0.05)
