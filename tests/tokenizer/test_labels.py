from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support import model_of

from tokui.core.text import CARRIER, INSIDE
from tokui.tokenizer.labels import label_tokens
from tokui.tokenizer.vocab import Token


def labels_of(data, cuts, **options):
    edges = [0, *sorted({cut for cut in cuts if 0 < cut < len(data)}), len(data)]
    return label_tokens([Token(0, data[start:end], 0, 0) for start, end in pairwise(edges)], **options)


def test_a_token_that_straddles_two_characters_shows_the_second():
    labels = labels_of("a深度".encode(), [2, 5, 6])
    assert [label.text for label in labels] == ["a深", "∙度", "∙", "∙"]
    assert [label.characters for label in labels] == ["a深", "深度", "度", "度"]
    assert all(label.is_cut for label in labels)


@given(st.text("사람 深度aéน้ำहिन्दी😀", min_size=1), st.lists(st.integers(0, 60)))
def test_each_character_is_drawn_once_and_in_order_wherever_the_cuts_fall(text, cuts):
    drawn = "".join(label.text for label in labels_of(text.encode(), cuts, running_text=True))
    assert drawn.replace(INSIDE, "").replace(CARRIER, "") == text


@given(st.binary(min_size=1) | st.text(min_size=1).map(str.encode), st.lists(st.integers(0, 30)))
def test_any_bytes_give_labels_that_show_and_are_safe(data, cuts):
    for label in labels_of(data, cuts):
        assert label.text.isprintable() and label.text
        assert "".join(part.text for row in label.wrapped(4, cell_len) for part in row) == label.text


def test_bytes_of_no_character_are_in_hex():
    assert [label.text for label in labels_of(b"\xb1a\xe6\xb7", [1, 2])] == ["<B1>", "a", "<E6 B7>"]


def test_a_suspect_is_judged_across_tokens_and_marked_in_each_that_holds_a_byte_of_it():
    labels = labels_of("p\u0430y\u200b".encode(), [1, 2])
    assert [list(label.parts) for label in labels] == [
        [("p", False)],
        [("\u0430", True)],
        [("∙", True), ("y", False), ("\\u200b", True)],
    ]


def test_words_whose_spaces_the_split_drops_are_not_taken_for_one():
    text = "Python с нами"
    tokenizer = model_of([text], algorithm="wordpiece").tokenizer
    for tokens in (tokenizer.tokenize(text), tokenizer.tokens_of(tokenizer.encode(text))):
        labels = label_tokens(tokens, tokenizer.vocabulary)
        assert [label.text for label in labels[:2]] == ["P", "##y"]
        assert not any(label.suspects for label in labels)
