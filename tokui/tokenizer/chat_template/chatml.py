"""The tokenizers that tokui trains have this chat template: ChatML, with reasoning, tools and calls."""

# Not translated: models read it.
CHAT_TEMPLATE = r"""
{%- macro text_of(content) -%}
    {%- if content is string -%}
        {{- content -}}
    {%- elif content is mapping -%}
        {{- content | tojson -}}
    {%- elif content -%}
        {{- content | selectattr('text', 'string') | map(attribute='text') | join('\n') -}}
    {%- endif -%}
{%- endmacro -%}

{%- macro call_of(call) -%}
    {{- '<tool_call>\n{"name": ' + call['name'] | tojson + ', "arguments": ' -}}
    {{- call['arguments'] if call['arguments'] is string else (call['arguments'] or {}) | tojson -}}
    {{- '}\n</tool_call>' -}}
{%- endmacro -%}

{%- macro body_of(message) -%}
    {%- set reasoning = message['reasoning_content'] or message['thinking'] or message['reasoning'] -%}
    {%- set text = text_of(message['content']) -%}
    {%- if reasoning -%}
        {{- '<think>\n' + text_of(reasoning) + '\n</think>\n\n' -}}
    {%- endif -%}
    {{- text -}}
    {%- for call in message['tool_calls'] or [] -%}
        {{- '\n' if text or not loop.first else '' -}}
        {{- call_of(call['function'] or call) -}}
    {%- endfor -%}
{%- endmacro -%}

{%- set has_system = messages[0]['role'] == 'system' -%}
{%- set system = text_of(messages[0]['content']) if has_system else 'You are a helpful assistant' -%}
{{- '<|im_start|>system\n' + system -}}
{%- if tools -%}
    {{- '\n\n<tools>\n' if system else '<tools>\n' -}}
    {%- for tool in tools -%}
        {{- tool | tojson + '\n' -}}
    {%- endfor -%}
    {{- '</tools>' -}}
{%- endif -%}
{{- '<|im_end|>\n' -}}

{%- for message in (messages[1:] if has_system else messages) -%}
    {%- set is_plain = message | length == 2 and message['content'] is string -%}
    {%- set body = message['content'] if is_plain else body_of(message) -%}
    {{- '<|im_start|>' + message['role'] + '\n' -}}
    {%- if message['role'] == 'assistant' -%}
        {%- generation -%}
            {{- body + '<|im_end|>' -}}
        {%- endgeneration -%}
    {%- else -%}
        {{- body + '<|im_end|>' -}}
    {%- endif -%}
    {{- '\n' -}}
{%- endfor -%}
{%- if add_generation_prompt -%}
    {{- '<|im_start|>assistant\n' -}}
{%- endif -%}
""".strip()
