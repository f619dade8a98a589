"""JSON is written quickly, and just as the standard library would."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tokui.formats.format import write_json

TEXTS = st.text('a学[],:"\\\n {}', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
)
ROWS = st.lists(st.lists(TEXTS | st.floats(), max_size=2), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES, ROWS)
def test_any_value_is_indented_as_usual(tmp_path_factory, value, rows):
    path, whole = tmp_path_factory.getbasetemp() / "value.json", {"model": {"vocab": value, "merges": rows}}
    write_json(path, whole)
    assert path.read_text("utf-8") == json.dumps(whole, ensure_ascii=False, indent=2) + "\n"
