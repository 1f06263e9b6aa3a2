"""A small neural network that classifies node pairs as links or non-links."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphnmf.fitting.parallel import kernel, map_blocks

_HIDDEN_UNITS = 64
_BATCH_SIZE = 256
_BATCHES_PER_ITERATION = 100
_LEARNING_RATE = 0.01
_MIN_WEIGHT_DECAY = 1e-3
_PRIOR_STRENGTH = 30
# The feature scales and the reported loss are estimated from about this many examples.
_SUBSAMPLE_SIZE = 3000


class TrainingSet(NamedTuple):
    """Labelled pairs. `offsets` is the logit correction ln k for negatives sampled at 1 in k."""

    features: np.ndarray
    is_link: np.ndarray
    offsets: np.ndarray


class Classifier:
    """Logistic regression plus one hidden layer on arcsinh-scaled features, trained with Adam.

    scikit-learn's classifier supports no offsets, and takes longer to import than this to train.
    """

    def __init__(
        self, features: np.ndarray, rng: np.random.Generator, input_scales: np.ndarray | float = 1.0
    ) -> None:
        subsample = _take_subsample(features)
        magnitudes = (np.abs(column[column != 0]) for column in subsample.T)
        scales = [0.1 * np.median(values) if len(values) else 1 for values in magnitudes]
        self.arcsinh_scale = np.array(scales, np.float32)
        scaled = np.arcsinh(subsample / self.arcsinh_scale)
        self.mean, self.std = scaled.mean(axis=0), (scaled.std(axis=0) + 0.05) / input_scales
        width = features.shape[1] + 1
        self.parameters = np.zeros((width + 1) * _HIDDEN_UNITS + width, np.float32)
        n_weights = width * _HIDDEN_UNITS
        self.parameters[:n_weights] = rng.standard_normal(n_weights) / width**0.5
        # Fewer examples get stronger regularization. The intercept is not penalized.
        decay = max(_MIN_WEIGHT_DECAY, _PRIOR_STRENGTH / len(features))
        self.weight_decays = np.r_[np.full(len(self.parameters) - 1, decay), 0].astype(np.float32)

    def compute_logits(self, features: np.ndarray) -> np.ndarray:
        return self._run_forward_pass(self._transform_features(features))

    def train(
        self, examples: TrainingSet, rng: np.random.Generator, n_iter: int
    ) -> Iterator[dict[str, float]]:
        """Train on `examples` for `n_iter` iterations, and yield the loss terms after each."""
        examples = examples._replace(features=self._transform_features(examples.features))
        subsample = TrainingSet(*map(_take_subsample, examples))
        moments = np.zeros((2, len(self.parameters)), np.float32)
        shape = n_iter, _BATCHES_PER_ITERATION, _BATCH_SIZE
        batches = rng.integers(len(examples.is_link), size=shape)
        steps = 1 + np.arange(n_iter * _BATCHES_PER_ITERATION).reshape(n_iter, -1)
        # Linear decay, with Adam's bias correction.
        rates = _LEARNING_RATE * (1 - steps / steps.size)
        rates = rates * (1 - 0.99**steps) ** 0.5 / (1 - 0.9**steps)
        for schedule in zip(batches, rates, strict=True):
            _train_batches(self.parameters, self.weight_decays, moments, tuple(examples), schedule)
            yield self._compute_loss_terms(*subsample)

    def _transform_features(self, features: np.ndarray) -> np.ndarray:
        inputs = np.ones((len(features), len(self.arcsinh_scale) + 1), np.float32)

        def transform_rows(start: int, stop: int) -> None:
            scaled = features[start:stop] / self.arcsinh_scale
            np.arcsinh(scaled, out=scaled)
            scaled -= self.mean
            np.divide(scaled, self.std, out=inputs[start:stop, :-1])

        map_blocks(transform_rows, len(features))
        return inputs

    def _run_forward_pass(self, inputs: np.ndarray) -> np.ndarray:
        hidden, output, direct = _split_layers(self.parameters)
        units = inputs @ hidden
        return np.maximum(units, 0, out=units) @ output + inputs @ direct

    def _compute_loss_terms(
        self, inputs: np.ndarray, is_link: np.ndarray, offsets: np.ndarray
    ) -> dict[str, float]:
        logits = self._run_forward_pass(inputs) + offsets
        error = np.mean(np.logaddexp(0, logits) - is_link * logits)
        penalty = self.weight_decays @ self.parameters**2 / 2
        return {"error": float(error), "penalty": float(penalty)}


def _take_subsample(column: np.ndarray) -> np.ndarray:
    return column[:: 1 + len(column) // _SUBSAMPLE_SIZE]


@kernel
def _split_layers(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return views of the input-to-hidden, hidden-to-output and input-to-output weights."""
    width = (len(parameters) - _HIDDEN_UNITS) // (_HIDDEN_UNITS + 1)
    hidden = parameters[: width * _HIDDEN_UNITS].reshape(width, _HIDDEN_UNITS)
    return hidden, parameters[hidden.size : -width], parameters[-width:]


@kernel
def _train_batches(
    parameters: np.ndarray,
    decays: np.ndarray,
    moments: np.ndarray,
    examples: tuple[np.ndarray, ...],
    schedule: tuple[np.ndarray, np.ndarray],
) -> None:
    """Take one Adam step for each batch and learning rate in `schedule`."""
    batches, rates = schedule
    for step in range(len(rates)):
        gradients = _compute_gradients(parameters, examples, batches[step])
        _apply_adam_step(parameters, gradients, decays, moments, rates[step])


@kernel
def _compute_gradients(
    parameters: np.ndarray, examples: tuple[np.ndarray, ...], batch: np.ndarray
) -> np.ndarray:
    """Compute the gradient of the mean log loss over `batch`."""
    features, is_link, offsets = examples
    hidden, output, direct = _split_layers(parameters)
    size, width = len(batch), len(direct)
    inputs, errors = np.empty((size, width), np.float32), np.empty(size, np.float32)
    for row in range(size):
        example = features[batch[row]]
        for k in range(width):
            inputs[row, k] = example[k]
    # `units` holds the hidden pre-activations, and is then overwritten with their gradients.
    units, logits = inputs @ hidden, inputs @ direct
    for row in range(size):
        logit = offsets[batch[row]]
        for j in range(_HIDDEN_UNITS):
            logit += max(units[row, j], np.float32(0)) * output[j]
        logits[row] += logit
    for row in range(size):
        errors[row] = (1 / (1 + np.exp(-logits[row])) - is_link[batch[row]]) / size
    gradients = np.zeros_like(parameters)
    hidden_grad, output_grad, direct_grad = _split_layers(gradients)
    for row in range(size):
        error = errors[row]
        for j in range(_HIDDEN_UNITS):
            delta = error if units[row, j] > 0 else np.float32(0)
            output_grad[j] += delta * units[row, j]
            units[row, j] = delta * output[j]
    np.dot(errors, inputs, direct_grad)
    np.dot(inputs.T, units, hidden_grad)
    return gradients


@kernel
def _apply_adam_step(
    parameters: np.ndarray,
    gradients: np.ndarray,
    decays: np.ndarray,
    moments: np.ndarray,
    rate: float,
) -> None:
    mean, square = moments[0], moments[1]
    for i in range(len(parameters)):
        gradient = gradients[i] + decays[i] * parameters[i]
        mean[i] += np.float32(0.1) * (gradient - mean[i])
        square[i] += np.float32(0.01) * (gradient * gradient - square[i])
        parameters[i] -= np.float32(rate) * mean[i] / (np.sqrt(square[i]) + np.float32(1e-8))
