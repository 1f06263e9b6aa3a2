"""Predictions for nodes that have no link of the target relation, and their accuracy."""
