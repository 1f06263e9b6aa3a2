"""Analyses of fitted partitions: node roles, attribute associations and change over time."""
