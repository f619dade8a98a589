"""Declaring keys, and offering them."""

from textual.binding import Binding
from textual.dom import DOMNode

from tokui.core.messages import tr


def key(keys: str, action: str, label: str, about: str = "", *, show: bool = False) -> Binding:
    """`label` and `about` are marked with `translatable`.

    Priority bindings run in the order in which keys arrive, however fast that is.
    """
    return Binding(keys, action, label, show=show, tooltip=about or label, priority=True)


def first_keys(node: DOMNode) -> list[Binding]:
    """The bindings that a node's own class declares, each with the first of its keys."""
    return [own.with_key(own.key.split(",")[0]) for own in node.BINDINGS if isinstance(own, Binding)]


def all_keys(node: DOMNode) -> list[Binding]:
    """The bindings that `key` made for a node's class, or for one that it inherits from."""
    declared = (binding for kind in type(node).__mro__ for binding in vars(kind).get("BINDINGS", ()))
    return [binding for binding in declared if isinstance(binding, Binding) and binding.priority and binding.tooltip]


def offered_keys(*nodes: DOMNode) -> str:
    """The keys that are declared with `show`, each before its label."""
    shown = [(node, binding) for node in nodes for binding in first_keys(node) if binding.show]
    return "  ".join(f"{node.app.get_key_display(binding)} {tr(binding.description)}" for node, binding in shown)
