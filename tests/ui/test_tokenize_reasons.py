import math
from itertools import combinations, pairwise
from pathlib import Path

import pytest
from driver import explorer
from support import model_of

from tokui.analysis.tokenized import MOST_CHARACTERS, splits_at, tokenized

CHINESE = "samples/chinese.txt"
WORDS = ["bc"] * 2 + ["xbc"] * 5 + ["ab"] * 3  # ##b + ##c is learned before a + ##b.


def corpus():
    Path("words.txt").write_text("\n".join(WORDS))
    return "words.txt", "--preset", "classroom"


def words_of(ui, pane):
    return " ".join(ui.text_of(pane).split())


async def test_wordpiece_shows_its_search_and_where_training_cut_otherwise(cli):
    async with explorer(*corpus(), "--algorithm", "wordpiece") as ui:
        await ui.paste("abc")
        assert ui.shown_tokens == ["a", "##b", "##c"] and "(*)" not in ui.screen
        await ui.press("escape", "r")
        assert ui.shown_tokens == ["ab", "##c"] and ui.shown_ids == ui.model.encode("abc")
        assert "2 not as in training (*)" in ui.screen and ui.text_of("Chips").count("*") == 2
        await ui.press("w", "home")
        assert "longest first: abc. Matched: ab" in words_of(ui, "Chips")
        assert "gives ab ##c; training's merges gave a ##bc" in words_of(ui, "Chips")
        ui.model.export("out")
    async with explorer("-t", "out") as ui:
        await ui.paste("xabc")
        await ui.press("f3", "home", "right")
        assert "longest first: ##abc, ##ab. Matched: ##a" in words_of(ui, "Chips")
    assert "##c" in cli("encode", "-t", "out", "--pretty", "abc").stdout
    assert "##" not in cli("encode", "-t", "out", "--json", "abc").stdout


async def test_unigram_shows_the_best_splits_at_each_step():
    async with explorer(*corpus(), "--algorithm", "unigram") as ui:
        await ui.paste("xbc")
        await ui.press("f3")
        seeded = ui.text_of("Chips")
        assert "has 4 splits" in seeded and "x|bc p = 0.014 = 0.07 x 0.2" in words_of(ui, "Chips")
        await ui.press("n")
        assert "splits" in ui.text_of("Chips") and ui.text_of("Chips") != seeded
        await ui.press("p")
        assert ui.text_of("Chips") == seeded


def test_shares_are_those_among_every_way_to_cut():
    tokenizer, word = model_of(WORDS, "classroom", algorithm="unigram").tokenizer, "abcxbc"
    listed = tokenizer.vocabulary.listed
    cuts = (cut for count in range(len(word)) for cut in combinations(range(1, len(word)), count))
    splits = ([word[start:end] for start, end in pairwise([0, *cut, len(word)])] for cut in cuts)
    known = (split for split in splits if all(piece in listed.ids for piece in split))
    chances = sorted(math.exp(sum(listed.scores[listed.ids[piece]] for piece in split)) for split in known)[::-1]
    choices = splits_at(tokenizer, tokenized(tokenizer, word), 0, 3)
    assert choices.ways == len(chances) > 3
    assert [choice.share for choice in choices.best] == pytest.approx([chance / sum(chances) for chance in chances[:3]])
    part = splits_at(tokenizer, tokenized(tokenizer, word * 100), 50, 1)
    assert not part.is_whole_word and len(b"".join(part.best[0].pieces)) <= MOST_CHARACTERS


async def test_it_says_at_once_why_text_fell_into_bytes_and_the_chat_still_reads():
    async with explorer(CHINESE, "--alphabet-size", "30") as ui:
        await ui.paste("北京")
        assert "北: too rare for an id, so in bytes" in ui.screen
        assert "京: not in the corpus, so in bytes" in ui.screen
        await ui.press("escape", "3", "c")
        assert "北∙∙京∙∙" in ui.text_of("ChatPane")
        await ui.paste("的")
        assert ui.app.query_one("MissingCharacters").size.height == 0


async def test_a_word_end_has_its_own_column_in_compare():
    async with explorer("samples/classroom.txt") as ui:
        await ui.paste("数据 猫")
        await ui.press("escape", "3")
        assert "数 据 </w> 猫 </w>" in words_of(ui, "Cuts")
        assert "猫: not in the corpus, so unknown" in ui.screen
