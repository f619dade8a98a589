"""A chat template from anyone ends, and an honest one is not held back."""

import json

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment
from support import assert_clean_error

from tokui.tokenizer.chat_template import limits
from tokui.tokenizer.chat_template.render import compiled

NESTED = "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}"
TURNS = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Good day"}]


def render(source, messages=TURNS):
    return limits.rendered(compiled(source), {"messages": messages})


def doubling(start, step):
    return f"{{% set n = namespace(x={start}) %}}{{% for i in range(99) %}}{{% set n.x = {step} %}}{{% endfor %}}"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.2)


@pytest.mark.parametrize(
    "source",
    [
        NESTED,
        "{% set r = range(99999) %}{% for i in r %}{% for j in r if false %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% for i in 'ab' recursive %}{% if loop.depth < 60 %}{{ loop('ab') }}{% endif %}{% endfor %}",
        "{% macro f() %}{{ caller() }}{% endmacro %}{% call f() %}" + NESTED + "{% endcall %}",
    ],
)
def test_a_template_without_end_is_stopped(impatient, source):
    with pytest.raises(limits.TooSlow):
        render(source)


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 10**10 }}",
        "{{ 10**10 * [0] }}",
        "{{ [['a' * 9999] * 99] * 9999 }}",
        "{{ 9**(9**9) }}",
        "{{ 'a' | center(10**10) }}",
        "{{ 'a'.ljust(10**10) }}",
        "{{ '%9999999999s' % 'a' }}",
        "{{ '{:9999999999}'.format('a') }}",
        "{{ messages | tojson(indent=10**10) }}",
        "{{ ('a' * 99999).replace('a', 'b' * 99999) }}",
        "{{ range(99999) | join('a' * 99999) }}",
        "{% set long = 'a' * 999999 %}{% for i in range(99999) %}{{ long }}{% endfor %}",
        "{% set long = 'a' * 999999 %}{% set all %}{% for i in range(99999) %}{{ long }}{% endfor %}{% endset %}",
        "{% macro f(x) %}{{ f(x + x + x) }}{% endmacro %}{{ f('a') }}",
        "{% macro f(x) %}{{ x + x }}{% endmacro %}" + doubling("'a'", "f(n.x)"),
        doubling("'a'", "n.x + n.x"),
        doubling("'a'", "n.x ~ n.x"),
        doubling("'a' * 999", "[n.x, n.x]"),
        doubling("3", "n.x * n.x"),
    ],
)
def test_a_huge_value_is_never_made(source):
    with pytest.raises(limits.TooMuchOutput):
        render(source)


@pytest.mark.parametrize(
    "source",
    [
        "{% for m in messages if m.role != 'x' %}{{ loop.index0 % 2 }}/{{ loop.length }}{{ m.content }}{% endfor %}",
        "{% for k, v in messages[0].items() %}{{ k ~ '=' + v | trim | replace('e', 'EE') }}{% break %}{% endfor %}",
        "{{ messages | map(attribute='role') | join(', ') }}{{ '-'.join(['a', messages[0].role]) }}{{ 2**8 * 1.5 }}",
        "{% filter indent(2, true) | upper %}a\nb{% endfilter %}{% set x | trim %} y {% endset %}{{ x * 3 }}",
        "{% macro f(a=[1]) %}{{ caller(a) }}{% endmacro %}{% call(b) f() %}{{ b }}{% endcall %}{{ 2.55 | round(1) }}",
        "{{ '%s:%3d' % ('a', 12345678) }}{{ '{} {:>4}'.format(12345678, 'b') }}{{ '%s' | format(1) }}",
        "{% set a, b = 1, 2 %}{{ [a, b] | batch(1) | list }}{{ ['a b'] | map('replace', ' ', '_') | list }}",
        "{{ 'a b c' | wordwrap(2) }}{{ nothing is defined }}{{ nothing | default('d') }}{{ nothing | join(',') }}",
    ],
)
def test_the_checks_change_no_result(source):
    plain = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
    assert render(source) == plain.from_string(source).render(messages=TURNS)


def test_the_limits_grow_with_the_chat():
    messages = [*TURNS * 3000, {"role": "user", "content": "a\n" * 3_000_000}]
    text = render("{% for m in messages %}{{ m.role + m.content.replace('\n', '<br>') }}{% endfor %}", messages)
    assert text.count("<br>") == 3_000_000 and text.count("Good day") == 3000


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (NESTED, "takes too long"),
        ("{{ 'a' * 10**10 }}", "too large"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
    ],
)
def test_commands_end_with_an_error(cli, tmp_path, impatient, source, words):
    (tmp_path / "chats.jsonl").write_text((json.dumps({"messages": TURNS}) + "\n") * 20)
    assert cli("train", "chats.jsonl", "--merges", 5, "-o", "tok").returncode == 0
    (tmp_path / "tok" / "chat_template.jinja").write_text(source)
    assert_clean_error(cli("prepare", "chats.jsonl", "-t", "tok", "-o", "data"), words)
