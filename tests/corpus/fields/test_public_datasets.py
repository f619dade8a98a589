"""The layouts of public datasets, with text written for these tests."""

import json

import pytest

# A record, what must be read, and what must not be read.
LAYOUTS = {
    "hotpot_qa": (
        {"_id": "5a8b57f2", "question": "Which river runs past the old mill?", "answer": "the Wend", "type": "bridge",
         "context": [["Old mill", ["The mill stands on the left bank.", " The Wend turns its wheel."]]]},
        ["Which river", "the Wend", "left bank", "its wheel"], ["5a8b57f2", "bridge"],
    ),
    "webtext2019zh": (
        {"qid": 6561, "title": "冬天怎样养绿萝？", "desc": "屋里没有暖气，叶子开始发黄。", "topic": "园艺", "star": 3,
         "content": "少浇水，放在朝南的窗边。", "answer_id": 5455, "answerer_tags": "花农"},
        ["养绿萝", "叶子", "少浇水"], ["园艺", "花农"],
    ),
    "mnbvc": (
        {"文件名": "山居笔记.txt", "是否待查文件": False, "simhash": 0, "时间": "20230717",
         "扩展字段": '{"来源": "book"}',
         "段落": [{"行号": 1, "md5": "9e107d9d372bb6826bd81d3542a419d6", "内容": "第一章"},
                  {"行号": 2, "md5": "e4d909c290d0fb1ca068ffaddf22cbd0", "内容": "清早推开门，雾还没有散。"}]},
        ["第一章", "推开门"], ["山居笔记", "9e107d", "20230717", "book"],
    ),
    "snli": (
        {"annotator_labels": ["neutral"], "captionID": "34160.jpg#4", "gold_label": "neutral",
         "sentence1": "A boy rows a boat.", "sentence1_binary_parse": "( ( A boy ) ( ( rows ( a boat ) ) . ) )",
         "sentence1_parse": "(ROOT (S (NP (DT A) (NN boy)) (VP (VBZ rows) (NP (DT a) (NN boat))) (. .)))",
         "sentence2": "A child is on a lake."},
        ["A boy rows a boat.", "on a lake"], ["neutral", "34160", "ROOT", "( rows"],
    ),
    "xinhua_idioms": (
        {"derivation": "出自民间故事。", "example": "他做事总是～，从不拖延。", "explanation": "比喻抓紧时机去做。",
         "pinyin": "chèn rè dǎ tiě", "word": "趁热打铁", "abbreviation": "crdt"},
        ["民间故事", "从不拖延", "抓紧时机", "趁热打铁"], ["crdt"],
    ),
    "tnews": (
        {"label": "115", "label_desc": "news_agriculture", "sentence": "今年的早稻提前十天收割", "keywords": ""},
        ["早稻"], ["115", "news_"],
    ),
    "oasst_trees": (
        {"message_tree_id": "d030368f-fe60-43fb", "tree_state": "ready_for_export",
         "prompt": {"message_id": "a1", "text": "How do I dry basil?", "role": "prompter", "lang": "en",
                    "replies": [{"message_id": "b2", "text": "Hang it in a dark room.", "role": "assistant",
                                 "replies": [{"text": "Thanks!", "role": "prompter", "replies": []}]}]}},
        ["dry basil", "dark room", "Thanks!"], ["d030368f", "ready_for", "prompter"],
    ),
    "arc": (
        {"id": "Mercury_71", "answerKey": "B",
         "question": {"stem": "What makes the tide rise?",
                      "choices": [{"text": "wind", "label": "A"}, {"text": "the moon", "label": "B"}]}},
        ["the tide", "wind", "the moon"], ["Mercury", "B"],
    ),
    "wmt": ({"translation": {"en": "The shop opens late.", "zh": "商店很晚才开门"}}, ["opens late", "商店"], []),
    "human_eval": (
        {"task_id": "HumanEval/7", "prompt": 'def twice(x):\n    """Double a number."""\n', "entry_point": "twice",
         "canonical_solution": "    return x * 2\n", "test": "def check(f):\n    assert f(2) == 4\n"},
        ["Double a number", "return x * 2", "assert f(2)"], ["HumanEval"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_prose_and_no_ids(cli, tmp_path, name):
    record, wanted, unwanted = LAYOUTS[name]
    (tmp_path / "c.jsonl").write_text(json.dumps(record) + "\n" + json.dumps(record) + "\n")
    done = cli("peek", "c.jsonl", "--json")
    first, second = json.loads(done.stdout)["examples"]
    assert first == second and done.stderr == ""
    assert [text for text in wanted if text not in first] == []
    assert [text for text in unwanted if text in first] == []
