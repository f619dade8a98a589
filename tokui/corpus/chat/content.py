"""What a message holds: a string, typed blocks, reasoning, and tool calls with their definitions."""

from typing import Any

from tokui.corpus.chat.message import Part, PartKind
from tokui.corpus.field_paths import Field, Fields, as_json, as_list, fields_of, filled, styled_text, unpacked, unspaced

TOOL_FIELDS = ("tools", "functions", "available_tools")
_SCHEMA_NAMES = ("input_schema", "inputSchema")
_ARGUMENT_NAMES = ("arguments", "input", "args", "parameters")

BODIES = ("content", "value", "text")
RARER_BODIES = ("parts", "message", "utterance", "msg", "body")
"""These count only where the usual names hold nothing."""
REASONINGS = ("reasoning_content", "reasoning", "thinking", "thought")
CALL_FIELDS = ("tool_calls", "function_call", "functioncall")
CALL_BLOCKS = ("tool_use", "server_tool_use", "tool_call", "function_call")
RESULT_BLOCKS = ("tool_result", "function_call_output")
_MAX_DEPTH = 16


def _definitions(tool: Any, wraps: bool) -> list[Any]:
    if not isinstance(tool, dict):
        return [tool]
    if declared := tool.get("functionDeclarations") or tool.get("function_declarations"):  # This is Gemini's form.
        return [{"type": "function", "function": function} for function in as_list(declared)]
    function = {"parameters" if name in _SCHEMA_NAMES else name: value for name, value in tool.items()}
    if "name" not in tool or not (wraps or function != tool):
        return [tool]
    function.pop("type", None)
    return [{"type": "function", "function": function}]


def _tools(field: Field, wraps: bool) -> list[Part]:
    value = unpacked(field.value)
    if isinstance(value, str):
        return [Part(PartKind.TOOLS, field.path, value)]
    if not value or not isinstance(value, list | dict):
        return []
    tools = [unpacked(tool) for tool in as_list(value)]
    definitions = [definition for tool in tools for definition in _definitions(tool, wraps)]
    are_objects = all(isinstance(definition, dict) for definition in definitions)
    return [Part(PartKind.TOOLS, field.path, as_json(tools), definitions if are_objects else None)]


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
    return [Part(PartKind.CALLS, field.path, text, calls if all(calls) else None)]


def bodies_of(fields: Fields) -> list[Field]:
    return filled(fields, BODIES) or filled(fields, RARER_BODIES)[:1]


def _results(fields: Fields) -> list[Field]:
    """0 and `[]` are answers too."""
    return bodies_of(fields) or [fields[name] for name in (*BODIES, "output", "observation") if name in fields]


def block_type(fields: Fields) -> str:
    name = fields["type"].value if "type" in fields else ""
    return name if isinstance(name, str) else ""


def _is_text(value: Any) -> bool:
    if isinstance(value, dict):
        return ("type" in value or len(value) == 1) and any(name in value for name in (*BODIES, "source", "image_url"))
    return isinstance(value, str)


def _result_in(field: Field, call_id: Any = None, depth: int = 0) -> list[Part]:
    """A tool can answer with any JSON."""
    if field.value is None:
        return []
    if all(map(_is_text, as_list(field.value))) and field.value != []:
        return [part._replace(data=call_id) for part in parts_in(field, PartKind.RESULT, depth + 1)]
    return [Part(PartKind.RESULT, field.path, as_json(field.value), call_id)]


def calls_as_body(bodies: list[Field]) -> list[Part]:
    """A body that is a call stays as it was written."""
    return [part for body in bodies for part in calls_in(body, body.value if isinstance(body.value, str) else None)]


def _reasoning(fields: Fields, depth: int) -> list[Part]:
    """Some servers give the same under two names."""
    parts: list[Part] = []
    for field in filled(fields, REASONINGS):
        known = {part.text for part in parts}
        parts += [part for part in parts_in(field, PartKind.REASONING, depth + 1) if part.text not in known]
    return parts


def _said_once(bodies: list[list[Part]]) -> list[Part]:
    """Some exports have a message's words twice: as blocks, and as one string."""
    said = bodies[0] if bodies else []
    for body in bodies[1:]:
        words = unspaced(part.text for part in body)
        known = unspaced(part.text for part in said if part.kind is PartKind.TEXT)
        if words in known or words in unspaced(part.text for part in said):
            continue
        if not known or not all(unspaced([part.text]) in words for part in said if part.kind is PartKind.TEXT):
            said = said + body
        elif all(part.kind is PartKind.TEXT for part in said):
            said = body
    return said


def object_parts(item: Field, fields: Fields, kind: PartKind, depth: int = 0) -> list[Part]:
    """Give the parts of a message, at depth 0, or of one block of its content."""
    name, bodies = block_type(fields), bodies_of(fields)
    if name in CALL_BLOCKS and not filled(fields, CALL_FIELDS):
        return calls_as_body(bodies) or calls_in(item)
    if name in RESULT_BLOCKS:
        call_id = next((field.value for field in filled(fields, ("tool_use_id", "call_id"))), None)
        return [part for body in _results(fields) for part in _result_in(body, call_id, depth)]
    if responses := filled(fields, ("functionresponse", "function_response")):
        return _result_in(responses[0], depth=depth)
    if name in REASONINGS or ("thought" in fields and fields["thought"].value is True):
        kind, bodies = PartKind.REASONING, bodies or filled(fields, ["summary"])
    if kind is PartKind.RESULT and depth == 0:
        said = [part for result in _results(fields) for part in _result_in(result)]
    else:
        said = _said_once([parts_in(body, kind, depth + 1) for body in bodies or filled(fields, ["refusal"])])
    calls = [part for field in filled(fields, CALL_FIELDS)[:1] for part in calls_in(field)]
    return [*_reasoning(fields, depth), *said, *calls]


def parts_in(field: Field, kind: PartKind = PartKind.TEXT, depth: int = 0) -> list[Part]:
    path, value = field
    if isinstance(value, str):
        return [Part(kind, path, value)] if value else []
    if text := styled_text(value):
        return [Part(kind, path, text)]
    if depth < _MAX_DEPTH and isinstance(value, list):
        return [part for item in value for part in parts_in(Field(path, item), kind, depth + 1)]
    if depth < _MAX_DEPTH and isinstance(value, dict):
        return object_parts(field, fields_of(value, path), kind, depth)
    return []
