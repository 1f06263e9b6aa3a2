"""Node attributes as input to link prediction."""
