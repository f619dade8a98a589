"""JSON is written quickly, and just as the standard library would."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tokui.formats.format import write_json, write_large_json

TEXTS = st.text('a学[],:"\\\n {}', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
)
SCORES = st.lists(st.tuples(TEXTS, st.floats(allow_nan=False, allow_infinity=False)), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES, SCORES)
def test_any_value_is_laid_out_as_usual_and_scores_stay_exact(tmp_path_factory, value, scores):
    path = tmp_path_factory.getbasetemp() / "value.json"
    for indent in (2, 0):
        write_large_json(path, value, indent)
        assert path.read_text("utf-8") == json.dumps(value, ensure_ascii=False, indent=indent or None) + "\n"
    write_large_json(path, scores)
    assert list(map(tuple, json.loads(path.read_bytes()))) == scores


def test_a_config_keeps_its_infinity(tmp_path):
    write_json(tmp_path / "config.json", config := {"time_step_limit": [0.0, float("inf")]})
    assert json.loads((tmp_path / "config.json").read_bytes()) == config
