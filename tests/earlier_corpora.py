"""Corpora that earlier releases read otherwise. runs/earlier_runs.json has their `train --merges 3` on each."""

import json
from pathlib import Path

Q, A = "When does the tide turn?", "At three, by the harbour clock."
LEAD, BODY = "The ferry waits for high water.", "Gulls follow it out to the bar, and then turn back to the quay."


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records * 3).encode()


def node(parent, role, text):
    return {"parent": parent, "message": {"author": {"role": role}, "content": {"parts": [text]}}}


SPLITS = {
    "train.jsonl": jsonl({"title": "High water", "text": LEAD}),
    "validation.jsonl": jsonl({"text": BODY}),
    "test.jsonl": jsonl({"text": A}),
}
TREE = {"mapping": {"a": node(None, "user", Q), "b": node("a", "assistant", A), "c": node("a", "assistant", LEAD)}}
PAIR = {"conversation": [{"role": "user", "content": Q}], "chosen": A, "rejected": LEAD}
CORPORA = {
    "half.jsonl": jsonl({"instruction": Q, "answer": A}),
    "titled.jsonl": jsonl({"title": "High water", "text": LEAD, "body": BODY}),
    "pasted.jsonl": jsonl({"instruction": Q, "output": A, "text": f"### Task:\n{Q}\n### Answer:\n{A}"}),
    "copied.jsonl": jsonl({"summary": LEAD, "body": f"{LEAD} {BODY}", "id": "a1"}),
    "completion.jsonl": jsonl({"prompt": "The sea is", "completion": " salty."}),
    "pair.jsonl": jsonl(PAIR),
    "tree.json": json.dumps([TREE | {"current_node": "b"}]).encode(),
    "gbk.txt": "春风吹过山岗，河水慢慢流。".encode("gbk"),
    "records.txt": jsonl({"text": LEAD}),
    "twice.jsonl": jsonl({"messages": [{"role": "user", "content": text, "text": text} for text in (Q, A)]}),
    "splits": SPLITS,
    "card": SPLITS | {"README.md": b"# Harbour\n\nA few lines about the tide.\n"},
}


def write_corpus(name):
    files = CORPORA[name]
    if isinstance(files, bytes):
        Path(name).write_bytes(files)
        return
    Path(name).mkdir()
    for file, contents in files.items():
        Path(name, file).write_bytes(contents)
