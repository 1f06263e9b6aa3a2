"""Panels that the shell shows on every page: saving, opening and restoring work."""
