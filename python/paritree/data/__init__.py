"""Tables in any container, turned into the engine's columns, and the schema that remembers how."""

from paritree.data.coded import Coded, describe_value, factorize
from paritree.data.encoding import Encoded, encode_training
from paritree.data.frames import Frame, check_same_order, read_column, read_frame
from paritree.data.matching import encode_like
from paritree.data.schema import Column, Schema
from paritree.data.targets import Labels, read_labels, read_weights

__all__ = [
    "Coded",
    "Column",
    "Encoded",
    "Frame",
    "Labels",
    "Schema",
    "check_same_order",
    "describe_value",
    "encode_like",
    "encode_training",
    "factorize",
    "read_column",
    "read_frame",
    "read_labels",
    "read_weights",
]
