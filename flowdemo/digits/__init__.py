"""MNIST use cases: data, sampling and scoring."""
