"""Hold a chat template to limits of time and size. Jinja's sandbox guards what it may touch, and not what it costs.

A check goes into each loop, and around each expression that makes a value. What could make a huge value in one
call is asked beforehand how large that would be.
"""

import operator
import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import cached_property, wraps
from typing import Any

from jinja2 import Template, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

SECONDS, SECONDS_PER_MESSAGE = 3.0, 0.02  # Some templates go over all messages for each one.
SIZE, SIZE_PER_CHARACTER = 1_000_000, 20
BITS = 10_000
_CHECK = "<check>"  # No template can write this name.
_SEQUENCES = (str, bytes, list, tuple)
_PADDING = ("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "wordwrap", "batch", "slice", "to_bytes")
_GROWING = frozenset({*_PADDING, "format", "format_map", "join", "replace", "round", "tojson"})
_WIDTH = re.compile(r"[%:.][^\d%:.]{0,3}(\d+)")


class TooSlow(Exception):
    pass


class TooMuchOutput(Exception):
    pass


class _Budget:
    """One rendering may use this much time and space."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        seconds = SECONDS + SECONDS_PER_MESSAGE * len(variables.get("messages", ()))
        self._end, self.next_look = time.thread_time() + seconds, time.monotonic() + seconds

    def check_time(self) -> None:
        """Only this thread's own time counts. Its clock is slow to read, so the wall's says when to look."""
        if (left := self._end - time.thread_time()) < 0:
            raise TooSlow
        self.next_look = time.monotonic() + left

    @cached_property
    def _most(self) -> int:
        return SIZE + SIZE_PER_CHARACTER * len(str(self._variables))

    def check_size(self, size: int) -> None:
        if size > SIZE and size > self._most:
            raise TooMuchOutput

    def check_nested(self, value: Any, times: int = 1) -> None:
        """A list that holds another twice is small until it is printed."""
        size, waiting = 0, [value]
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict):
                waiting += value.values()
            elif isinstance(value, list | tuple):
                waiting += value
            size += len(value) if isinstance(value, _SEQUENCES) else 1
            self.check_size(size * times)


_budget: ContextVar[_Budget] = ContextVar("budget")


def _joined(parts: Iterable[str]) -> str:
    """Join the output of a template, a macro or a block."""
    kept, size = [], 0
    for part in parts:
        kept.append(part)
        size += len(part)
        if size > SIZE:
            _budget.get().check_size(size)
    return "".join(kept)


def _checked(value: Any, is_nested: bool = False) -> Any:
    budget = _budget.get()
    if time.monotonic() > budget.next_look:
        budget.check_time()
    if is_nested:
        budget.check_nested(value)
    elif isinstance(value, _SEQUENCES) and len(value) > SIZE:
        budget.check_size(len(value))
    return value


def _growth(name: str, subject: Any, arguments: list[Any]) -> int:
    """Estimate how much a filter or a method of that name adds to its subject."""
    numbers = [abs(argument) for argument in arguments if isinstance(argument, int)]
    texts = [argument for argument in arguments if isinstance(argument, str)]
    if name == "replace":
        return subject.count(texts[0]) * len(texts[1]) if isinstance(subject, str) and len(texts) > 1 else 0
    if name == "join":
        glue, items = (subject, arguments) if isinstance(subject, str) and not texts else ("".join(texts), [subject])
        return len(glue) * sum(map(operator.length_hint, items))
    if name.startswith("format"):
        layout = str(subject)
        has_given_widths = "*" in layout or re.search(r":[^{}]*\{", layout)
        return sum(map(int, _WIDTH.findall(layout))) + (sum(numbers) if has_given_widths else 0)
    places = subject.count("\t" if name == "expandtabs" else "\n") + 1 if isinstance(subject, str) else 1
    return places * max([0, *numbers, *map(len, texts)])


def _with_growth_checked(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @pass_context
    @wraps(function)
    def checked(context: Context, subject: Any, *arguments: Any, **options: Any) -> Any:
        _budget.get().check_size(_growth(name, subject, [*arguments, *options.values()]))
        return _checked(context.call(function, subject, *arguments, **options))  # `map` calls it with no check around.

    return checked


def _check_around(node: Any, is_nested: bool = False) -> nodes.Filter:
    return nodes.Filter(node, _CHECK, [nodes.Const(True)] if is_nested else [], [], None, None, lineno=node.lineno)


def _bare_sum(node: Any) -> Any:
    """Add without a check, for a sum that is checked as a part of something larger. Sums are most of a template."""
    is_check = isinstance(node, nodes.Filter) and node.name == _CHECK
    return node.node if is_check and isinstance(node.node, nodes.Add | nodes.Concat) else node


class _Checking(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *arguments: Any, **options: Any) -> nodes.Node:
        if isinstance(node, nodes.CallBlock):  # Its call must stay a bare one.
            super().generic_visit(node.call)
            node.body = [self.visit(statement) for statement in node.body]
            return node
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(_check_around(nodes.Const(None)), lineno=node.lineno))
            node.test = node.test and _check_around(node.test)
        elif isinstance(node, nodes.List | nodes.Dict | nodes.Tuple):
            is_target = getattr(node, "ctx", "load") != "load"
            if not is_target and any(node.find_all(nodes.Name)):
                return _check_around(node, is_nested=True)
        elif isinstance(node, nodes.Output):
            node.nodes = list(map(_bare_sum, node.nodes))
        elif isinstance(node, nodes.Add):
            node.left = _bare_sum(node.left)
            return _check_around(node)
        elif isinstance(node, nodes.Concat | nodes.Call | nodes.Filter):
            return _check_around(node)
        return node


class LimitedSandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})
    concat = staticmethod(_joined)

    def limited(self, source: str) -> Template:
        """Call it once, when all filters are there, and give the result to `rendered`."""
        self.optimized = False  # It would work out constants while compiling, where nothing checks.
        del self.globals["lipsum"]
        self.filters |= {name: _with_growth_checked(name, self.filters[name]) for name in _GROWING & set(self.filters)}
        self.filters[_CHECK] = _checked
        return self.from_string(_Checking().visit(self.parse(source)).set_environment(self))

    def call_binop(self, context: Context, sign: str, left: Any, right: Any) -> Any:
        if isinstance(left, int) and isinstance(right, int):
            bits = (left.bit_length() - 1) * right if sign == "**" else left.bit_length() + right.bit_length()
            if bits > BITS:
                raise TooMuchOutput
        elif sign == "*" and (isinstance(left, int) or isinstance(right, int)):
            _budget.get().check_nested(*((right, left) if isinstance(left, int) else (left, right)))
        elif sign == "%" and isinstance(left, str):
            values = list(right) if isinstance(right, tuple) else [right]
            _budget.get().check_size(_growth("format", left, values))
        return self.binop_table[sign](left, right)

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        name = getattr(function, "__name__", None)
        if name in _GROWING:
            subject = getattr(getattr(function, "__wrapped__", function), "__self__", None)
            _budget.get().check_size(_growth(name, subject, [*arguments, *options.values()]))
        return super().call(context, function, *arguments, **options)


def rendered(template: Template, variables: Mapping[str, Any]) -> str:
    outer = _budget.set(_Budget(variables))
    try:
        return template.render(variables)
    finally:
        _budget.reset(outer)
