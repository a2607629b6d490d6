"""2-D use cases: flows, bridges and reflow between Gaussian mixtures."""
