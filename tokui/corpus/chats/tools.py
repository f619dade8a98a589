"""Tool definitions and calls, in the form of OpenAI's that chat templates expect."""

from typing import Any

from tokui.corpus.chats.fields import Field, Fields, as_json, as_list, filled, unpacked
from tokui.corpus.chats.value import Kind, Part

TOOL_FIELDS = ("tools", "functions", "available_tools")
_SCHEMA_NAMES = ("input_schema", "inputSchema")
_ARGUMENT_NAMES = ("arguments", "input", "args", "parameters")


def _definitions(tool: Any, wraps: bool) -> list[Any]:
    if not isinstance(tool, dict):
        return [tool]
    if declared := tool.get("functionDeclarations") or tool.get("function_declarations"):  # Gemini's.
        return [{"type": "function", "function": function} for function in as_list(declared)]
    function = {"parameters" if name in _SCHEMA_NAMES else name: value for name, value in tool.items()}
    if "name" not in tool or not (wraps or function != tool):
        return [tool]
    function.pop("type", None)
    return [{"type": "function", "function": function}]


def _tools(field: Field, wraps: bool) -> list[Part]:
    value = unpacked(field.value)
    if isinstance(value, str):
        return [Part(Kind.TOOLS, field.path, value)]
    if not value or not isinstance(value, list | dict):
        return []
    tools = [unpacked(tool) for tool in as_list(value)]
    definitions = [definition for tool in tools for definition in _definitions(tool, wraps)]
    are_objects = all(isinstance(definition, dict) for definition in definitions)
    return [Part(Kind.TOOLS, field.path, as_json(tools), definitions if are_objects else None)]


def tools_in(fields: Fields, is_sharegpt: bool = False) -> list[Part]:
    """`transformers` passes `tools` on as they are, so only other dialects' get OpenAI's wrapper.

    Tools that are described in prose have no `data`.
    """
    found = filled(fields, TOOL_FIELDS)
    return [part for field in found for part in _tools(field, is_sharegpt or field is not fields.get("tools"))]


def _call(call: Any) -> dict[str, Any] | None:
    if not isinstance(call, dict):
        return None
    is_wrapped = isinstance(function := unpacked(call.get("function")), dict)
    if not is_wrapped:
        function = call
    if not isinstance(function.get("name"), str):
        return None
    if is_wrapped:
        return {**call, "function": function}
    arguments: Any = next((call[name] for name in _ARGUMENT_NAMES if call.get(name) is not None), {})
    call_id = call.get("call_id") or call.get("id")
    wrapped = {"type": "function", "function": {"name": call["name"], "arguments": arguments}}
    return {"id": call_id, **wrapped} if call_id else wrapped


def calls_in(field: Field, text: str | None = None) -> list[Part]:
    """Calls that name no function have no `data`."""
    value = unpacked(field.value)
    if not value:
        return []
    calls = [_call(unpacked(call)) for call in as_list(value)]
    text = text or (value if isinstance(value, str) else as_json(value))
    return [Part(Kind.CALLS, field.path, text, calls if all(calls) else None)]
