"""Explanations of why changing a parameter leaves a fitted model's results unchanged."""

import math

from graphnmf.formatting import format_count
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.schema.metapath import MAX_PATHS


def describe_delta_range(model: MultiWPathSim) -> str:
    """State the interval of δ in which CBOW weights keep the same paths."""
    relative, is_kept = model.paths_["relative"], model.paths_["kept"]
    low = 0 if is_kept.all() else math.floor(100 * relative[~is_kept].max() + 1) / 100
    high = math.floor(100 * relative[is_kept].min()) / 100
    paths = format_count(is_kept.sum(), "path")
    low, high = min(low, model.delta), max(high, model.delta)
    return f"Any δ from {low:g} to {high:g} keeps the same {paths}." if low < high else ""


def describe_length_limit(model: MultiWPathSim, limit: int) -> str:
    """State why no kept path has `limit` links, the minimum or maximum length; "" if one has."""
    lengths = [len(path) for path in model.meta_paths_]
    links = format_count(limit, "link")
    if model.paths is not None:
        return "This has no effect on custom meta-paths."
    if limit in map(len, model.fusion_.weights):
        return ""
    if limit in lengths:
        return f"No path of {links} is kept."
    if limit > max(lengths) and len(lengths) >= MAX_PATHS:
        return f"Only the {MAX_PATHS} shortest paths are used, of up to {max(lengths)} links."
    return f"No path from {model.source_type_} to {model.target_type_} has {links}."
