"""Declare keys and offer them on screen. Each has a twin, with Alt or in full width, for use with an input method."""

from collections.abc import Iterator
from string import ascii_letters, digits
from types import SimpleNamespace
from typing import Any, cast

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.binding import Binding
from textual.dom import DOMNode

from tokui.core.i18n import tr, translatable

RULE = translatable(
    "With an input method on, hold Alt: Alt+r is r, and Alt+Shift+a is A. "
    "Outside a field, full-width digits and signs are keys too."
)
WORD_MOVES = {"alt+b": "ctrl+left", "alt+f": "ctrl+right"}
"""In a field these move by words, as in a shell. On macOS, Option with an arrow sends them."""

_NARROW = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {
    "\u3000": " ",
    "、": "/",
    "《": "<",
    "》": ">",
}
_UNBINDABLE = {" ": "space", ",": "comma"}


def key(keys: str, action: str, label: str, about: str = "", *, show: bool = False) -> Binding:
    """`label` and `about` are marked with `translatable`.

    Priority bindings run in the order in which keys arrive, however fast that is.
    """
    return Binding(keys, action, label, show=show, tooltip=about or label, priority=True)


def _first_keys(node: DOMNode) -> list[Binding]:
    """List the bindings that a node's own class declares, each with the first of its keys."""
    return [own.with_key(own.key.split(",")[0]) for own in node.BINDINGS if isinstance(own, Binding)]


def all_keys(node: DOMNode) -> list[Binding]:
    """List the bindings that `key` made for a node's class, or for one that it inherits from."""
    declared = (binding for kind in type(node).__mro__ for binding in vars(kind).get("BINDINGS", ()))
    return [binding for binding in declared if isinstance(binding, Binding) and binding.priority and binding.tooltip]


def can_act(node: DOMNode, binding: Binding) -> bool:
    """A key that cannot act now is not offered. It stays bound, so that pressing it says why."""
    return not hasattr(node, "can_act") or node.can_act(binding.action)


def offered_keys(*nodes: DOMNode) -> str:
    """Name the keys that are declared with `show`, each before its label."""
    shown = [(node, binding) for node in nodes for binding in _first_keys(node) if binding.show]
    offered = ((node, binding) for node, binding in shown if can_act(node, binding))
    return "  ".join(f"{node.app.get_key_display(binding)} {tr(binding.description)}" for node, binding in offered)


def footer_keys(focused: DOMNode) -> Iterator[str]:
    """List the keys that matter in a pane, the most important first. Those joined by a comma stand in for each other.

    They are the keys declared with `show` from the pane outwards, as far as the first `FOOTER`, which lists the rest.
    """
    for node in focused.ancestors_with_self:
        if listed := getattr(node, "FOOTER", ()):
            yield from listed
            return
        yield from (binding.key for binding in node.BINDINGS if isinstance(binding, Binding) and binding.show)


def _with_alt(character: str) -> str:
    return f"alt+shift+{character.lower()}" if character.isupper() else f"alt+{character}"


_HELD = {_with_alt(character): character for character in ascii_letters + digits}


def teach_parser_alt() -> None:
    """Left alone, Textual gives Alt+n a tenth of a second late, two in a row as `^n`, and Alt+b as Ctrl+Left.

    It has no public way to change that, so this edits its private table of escape sequences.
    """
    sequences = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    for name, character in _HELD.items():
        if character != "O":  # Function keys begin with it.
            sequences[f"\x1b{character}"] = (SimpleNamespace(value=name),)


def _key_for(character: str | None) -> events.Key | None:
    if not character:
        return None
    name = _UNBINDABLE.get(character, character)
    (binding,) = Binding.make_bindings([(name, "")])  # That gives a sign the name by which Textual knows its key.
    return events.Key(binding.key, character)


def without_alt(event: events.Key) -> events.Key | None:
    """Return the plain key, if Alt was held with a letter or a digit."""
    return _key_for(_HELD.get(event.key))


def narrowed(event: events.Key) -> events.Key | None:
    """Return the key that was pressed, if an input method has made it full-width."""
    return _key_for(_NARROW.get(event.character or ""))
