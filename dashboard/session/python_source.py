"""Generation of Python source for the scripts that reproduce a page's result."""

from typing import Any

from graphnmf.fitting.model import Model


class Code(str):
    """A source expression, whose `repr` has no quotes."""

    __repr__ = str.__str__


NETWORK, MODEL = Code("network"), Code("model")


def format_call(function: str, /, *args: Any, **kwargs: Any) -> str:
    """Format a function call. Arguments go through `repr`, so user text stays a string literal."""
    arguments = [*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())]
    return f"{function}({', '.join(arguments)})"


def format_constructor(model: Model) -> str:
    return format_call(f"gn.{type(model).__name__}", **model.get_changed_params())
