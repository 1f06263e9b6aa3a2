"""The attribute parameters that the community and link models share."""

from typing import Any

from graphnmf.parameters import parameter, text_parameter


def declare_attributes() -> Any:
    """Declare the `attributes` field: a list of node columns, or one comma-separated string."""
    return text_parameter(
        "Node attributes",
        "The node columns to use besides the links, as a list or separated by commas.",
        extra_types=str | list | tuple,
    )


def declare_attribute_weight() -> Any:
    """Declare the `attribute_weight` field. None stands for `estimate_attribute_weight`."""
    return parameter(
        None,
        "Attribute weight",
        "How much the attributes count, relative to the links. Auto is 0 if linked nodes are no "
        "more similar than random pairs.",
        (0, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 2, 5),
        symbol="w",
        high=100,
    )
