"""Training models and fitting their thresholds, and the studies built on training."""
