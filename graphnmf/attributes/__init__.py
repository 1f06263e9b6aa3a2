"""Node attributes as model input: column selection, encoding, weighting and explanation."""

from graphnmf.attributes.columns import list_attribute_columns, resolve_attribute_columns
from graphnmf.attributes.encoding import NodeEncoding, encode_attributes, iter_encoding_steps
from graphnmf.attributes.explanation import describe_shared_attributes
from graphnmf.attributes.parameters import declare_attribute_weight, declare_attributes
from graphnmf.attributes.weighting import estimate_attribute_weight
from graphnmf.network.column_types import classify_column

__all__ = [
    "NodeEncoding",
    "classify_column",
    "declare_attribute_weight",
    "declare_attributes",
    "describe_shared_attributes",
    "encode_attributes",
    "estimate_attribute_weight",
    "iter_encoding_steps",
    "list_attribute_columns",
    "resolve_attribute_columns",
]
