"""The part of program.py that gives each command each of its flags."""

import gzip
import hashlib
import io
import json
import re
import runpy
import shlex
import struct
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

COMMANDS = (
    "train",
    "encode",
    "decode",
    "eval",
    "prepare",
    "clean",
    "extend",
    "shrink",
    "diff",
    "peek",
    "count",
    "convert",
    "vocab",
    "check",
)
SENTENCES = [
    "The miller kept his ledger in a drawer, and counted the sacks again every evening.",
    "A long barge came down the river at noon, loaded with timber from the northern hills.",
    "Nobody in the village could remember a winter when the well had frozen over.",
    "She mended the nets by the window while the kettle muttered on the stove.",
    "The children raced their paper boats under the bridge and argued about the winner.",
    "When the bell rang twice, the baker knew that the ferry had left the other bank.",
]
UNTIDY = [
    *SENTENCES,
    SENTENCES[0],
    SENTENCES[1].replace("hills", "hill"),
    "#### $$$$ %%%% ^^^^ &&&& **** ((((",
    "Visit our casino tonight, where every guest is sure to leave a winner.",
    "河边的磨坊已经有一百多年了，村里的人每年秋天都把麦子送到那里去。",
    f"Here is what the old postman wrote to his sister in the spring of that year.\n{SENTENCES[2]}",
]
CHAT = [{"role": "user", "content": "the river?"}, {"role": "assistant", "content": "The barge."}]
STANDARD_INPUT = "104 105 33"

FIELDS = "records.txt --format json --encoding utf-16 --field title,meta.body"
SAMPLE = "samples/chinese.txt samples/english.txt --document line --sample 6kB --mix 75,25 --seed 2"
FILTERS = "untidy.jsonl --exact --near --quality --repeats --similarity 0.7 --language en --blocklist blocked.txt"
NO_FILTERS = "untidy.jsonl --no-exact --no-near --no-quality --no-repeats"
READINGS = {"fields": FIELDS, "sample": SAMPLE, "filters": FILTERS, "all": NO_FILTERS, "usual": "untidy.jsonl --clean"}
READINGS["dataset"] = "dataset --dataset-split train,test --dataset-config default"
READINGS["upsampled"] = "words.txt samples/english.txt --mix 50,50 --no-upsample --upsample"
READINGS["warm"] = "words.txt samples/english.txt --temperature 2"
FAIR = "--no-fair --fair --fair-after 5 --fair-window 10 --fair-ratios 1,1.5"
RECIPE = (
    "--preset gpt4 --algorithm bpe --level char --split words --vocab-size 400 --merges 40 --min-frequency 3 "
    "--tie-break shortest --normalize nfkc --max-token-length 3 --alphabet-size 30 --unknown unk "
    "--special '<s>' --special '</s>' --special-text keep --ban he --ban in"
)
EXTENSION = (
    "--add 30 --script han --special '<|new|>' --special-text keep --ban 的 --min-frequency 3 --tie-break shortest "
    "--max-token-length 6"
)
SHIPPING = (
    "--added-token '<think>' --reserve 2 --bos '<s>' --eos '</s>' --pad '<pad>' --chat-template turns.jinja "
    "--ban-regex ^th --term zebra --terms blocked.txt --recipe recipe.toml"
)

# In order: later lines use what earlier ones wrote.
LINES = [
    "train samples/english.txt --preset minimind --vocab-size 400 -o bytes --json",
    f"train samples/english.txt {RECIPE} --holdout words.txt --output lossy --json",
    "train --resume bytes --vocab-size 420 --ban ing -o larger --json",
    "eval samples/english.txt words.txt -t bytes --relative-to english --all-measures --json",
    "eval '[bw]*.txt' -t bytes --relative-to words --json",
    "train samples/classroom.txt -o classroom --json",
    "train words.txt blocked.txt --merges 40 --parallel . -o measured --json",
    "train samples/english.txt samples/korean.txt --merges 40 --holdout 5% -o aside --json",
    f"train samples/english.txt samples/korean.txt --merges 40 {FAIR} -o fair --json",
    f"extend samples/english.txt samples/korean.txt --base bytes --add 40 {FAIR} -o fairer --json",
    "extend words.txt blocked.txt --base bytes --add 9 --parallel . -o measured-more --json",
    "train - --no-specials --min-frequency 1 -o piped --json",
    "train words.txt --split jieba --merges 9 -o piped --force --json",
    "train words.txt --algorithm wordpiece --vocab-size 300 -o wordpiece --json",
    "train samples/english.txt --algorithm wordpiece --score likelihood --merges 20 -o likely --json",
    "train samples/english.txt --algorithm unigram --pin ing --vocab-size 400 -o unigram --json",
    *(f"train {reading} --merges 12 -o trained-{name} --json" for name, reading in READINGS.items()),
    "encode -t bytes 'the 深<|im_end|>' --json",
    "encode -t bytes --tokenizer lossy 'the 深' --json",
    "encode -t bytes --chat chat.json --json",
    "encode -t bytes/tokenizer.json -t bytes/tokenizer.tiktoken 'the<|im_end|>' --ordinary",
    "encode -t bytes --count",
    "encode -t bytes there --pretty",
    "decode -t bytes 300 301,302",
    "decode --tokenizer bytes '[300, 301]'",
    "decode -t bytes",
    "decode -t bytes 300 --pretty",
    "eval samples/python.txt samples/english.txt -t bytes --tokenizer lossy --json --document line",
    "eval samples/python.txt -t bytes --json",
    *(f"eval {reading} -t bytes --json" for reading in READINGS.values()),
    "prepare words.txt -t char -o data --json",
    "prepare untidy.jsonl --tokenizer bytes --output data --val-fraction 0.25 --force --json",
    *(f"prepare {reading} -t bytes -o prepared-{name} --json" for name, reading in READINGS.items()),
    "decode --bin data/train.bin --start 5 --length 20",
    "decode --bin data/val.bin --start -10",
    "clean untidy.jsonl -o clean.jsonl.gz --workers 1 --json",
    "clean untidy.jsonl --output clean.jsonl.gz --filter judge.py:keep --rejected rejected.jsonl --force --json",
    *(f"clean {reading} -o {name}.jsonl --json" for name, reading in READINGS.items()),
    f"extend samples/chinese.txt --base bytes {EXTENSION} --holdout words.txt -o extended --json",
    "extend --resume extended --vocab-size 450 --output extended --force --json",
    "extend words.txt --base bytes --merges 3 --no-specials --alphabet-size 0 --with-model -o grown --json",
    *(f"extend {reading} --base bytes --add 5 -o extended-{name} --json" for name, reading in READINGS.items()),
    "train samples/chinese.txt --script han --merges 5 -o han --json",
    "shrink words.txt --base bytes --vocab-size 300 --holdout untidy.jsonl -o shrunk --json",
    "shrink words.txt --base bytes --vocab-size 259 --with-model --output shrunk --force --json",
    *(f"shrink {reading} --base bytes --vocab-size 259 -o shrunk-{name} --json" for name, reading in READINGS.items()),
    "diff bytes lossy --json",
    "check bytes --report checked.csv --force --json",
    *(f"check bytes {reading} --json" for reading in READINGS.values()),
    "extend --base bytes --reserve 1 -o reserving --json",
    "extend --base reserving --rename '<|reserved_0|>=<|pad|>' --pad '<|pad|>' -o renamed --json",
    "check renamed words.txt --json",
    "vocab -t renamed --junk --json",
    f"train {SHIPPING} --preset gpt4 --digits 1 --vocab-size 320 -o shipped --json",
    "train words.txt --split-regex '[a-z]+' --merges 5 -o by-pattern --json",
    "train words.txt --like shipped --merges 5 -o alike --json",
    f"extend {SHIPPING} --base bytes --add 30 -o shipped-extension --json",
    "prepare --recipe recipe.toml -t bytes --no-shuffle --shuffle --layout megatron -o megatron --json",
    "prepare words.txt -t bytes --layout llmc --shard-tokens 100 -o llmc --json",
    "prepare chat.json dataset -t bytes --layout huggingface --max-length 40 -o labelled --json",
    "prepare words.txt -t bytes --end-token '<|endoftext|>' --special-text tokens -o ended --json",
    f"peek {FIELDS} --document line -n 2 --json",
    f"peek {READINGS['dataset']} --json",
    "count words.txt untidy.jsonl -t bytes --tokenizer lossy --json",
    *(f"count {reading} -t bytes --json" for reading in READINGS.values()),
    "chunk words.txt -t bytes --size 30 --overlap 5 --ordinary",
    "chunk words.txt --tokenizer bytes --size 9 --first",
    "chunk untidy.jsonl --field text --encoding utf-8 -t bytes --size 60",
    "train words.txt --merges 5 -o reported --report trained.html --json",
    "extend words.txt --base bytes --add 5 -o reported-extension --report extended.md --json",
    "eval words.txt -t bytes -t lossy --report measures.csv --force --json",
    "diff bytes extended --report differences.html --force --json",
    "convert -t bytes --to gguf -o converted --json",
    "convert --tokenizer bytes --to tiktoken --output converted --force --json",
    "vocab -t bytes --match e --script latin --json",
    "vocab --tokenizer bytes --junk --json",
    "vocab -t bytes --summary",
    *(f"diff bytes extended {reading} --json" for reading in READINGS.values()),
]
# With no terminal the explorer ends in an error, status 1, once it has taken its flags. Wrong usage is status 2.
EXPLORER_LINES = [
    f"{SAMPLE} {RECIPE} {FIELDS} {FILTERS} --clean --holdout words.txt -t bytes --tokenizer lossy",
    f"{NO_FILTERS} --no-specials",
    READINGS["dataset"],
    f"{READINGS['warm']} {FAIR}",
    "words.txt blocked.txt --parallel .",
    "words.txt --base bytes --add 5 --script latin",
    SHIPPING,
    "--resume bytes",
    "--version",
]
# Without a terminal the pager is refused, with status 1, once it has taken its flags.
VIEW_LINES = [
    "view words.txt -t bytes --tokenizer lossy --encoding utf-8 --format text --document line",
    "view words.txt -t bytes --field text --dataset-split train --dataset-config default",
]
FAILING_LINES = ["train missing.txt -o nowhere", "train words.txt -o bytes", "train words.txt", "encode --missing"]
# These are refused with or without PyTorch.
FAILING_LINES += [
    "extend words.txt --base bytes --add 1 --tune --tune-tokens 1 -o nowhere",
    "eval words.txt -t lossy --with-model --passages 1",
]
# A pipe is refused, with status 1, before any address is tried.
CLUSTER_LINES = [
    f"{job} - --cluster tcp://127.0.0.1:1" for job in ("prepare -t char -o p", "clean -o c", "count -t bytes")
]


def _write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))


def _json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write_inputs():
    _write("words.txt", "\n".join(SENTENCES) + "\n")
    _write("untidy.jsonl", _json_lines({"text": text} for text in UNTIDY) + "not a record\n")
    records = [{"title": f"Part {number}", "meta": {"body": text}} for number, text in enumerate(SENTENCES)]
    _write("records.txt", _json_lines(records), "utf-16")
    Path("dataset").mkdir()
    for split, texts in {"train": SENTENCES[:4], "validation": SENTENCES[4:5], "test": SENTENCES[5:]}.items():
        _write(f"dataset/{split}.jsonl", _json_lines({"text": text} for text in texts))
    _write("blocked.txt", "casino\n")
    _write("recipe.toml", 'sources = ["words.txt"]\nmin_frequency = 1\n')
    _write("turns.jinja", "{% for message in messages %}{{ message.content }}</s>{% endfor %}")
    _write("chat.json", json.dumps({"messages": CHAT}))
    _write("judge.py", "def keep(texts):\n    return ['kettle' not in text for text in texts]\n")


def run(arguments):
    """The exit status and the output of `python -m tokui`, in this process, which is far quicker."""
    sys.argv = ["tokui", *arguments]
    sys.stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(STANDARD_INPUT.encode())))
    status = 0
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        try:
            runpy.run_module("tokui", run_name="__main__")
        except SystemExit as stop:
            status = stop.code or 0
    output.flush()
    return status, output.buffer.getvalue().decode()


def _digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def _as_first_written(path):
    """Releases up to 0.2.0 put a Fuse after ByteFallback, which changes no text. All the rest must match."""
    data = path.read_bytes()
    if path.name != "tokenizer.json" or (spec := json.loads(data))["decoder"] != {"type": "ByteFallback"}:
        return data
    spec["decoder"] = {"type": "Sequence", "decoders": [spec["decoder"], {"type": "Fuse"}]}
    return (json.dumps(spec, ensure_ascii=False, indent=2) + "\n").encode()


def _written(arguments):
    """Digests of the files that hold a command's result."""
    outputs = [Path(arguments[at + 1]) for at, word in enumerate(arguments) if word in ("-o", "--output")]
    digests = {}
    for output in outputs:
        if output.is_dir():
            paths = [output / name for name in ("tokenizer.json", "train.bin", "val.bin", "model.safetensors")]
            digests |= {path.name: _digest(_as_first_written(path)) for path in paths if path.exists()}
        else:
            data = output.read_bytes()
            digests[output.name] = _digest(gzip.decompress(data) if output.suffix == ".gz" else data)
    return digests


def _write_model(folder, rows):
    """The least that counts as a model: one matrix, a number wide."""
    tensor = {"dtype": "F32", "shape": [rows, 1], "data_offsets": [0, 4 * rows]}
    header = json.dumps({"model.embed_tokens.weight": tensor}).encode()
    data = struct.pack(f"<Q{len(header)}s{rows}f", len(header), header, *range(rows))
    Path(folder, "model.safetensors").write_bytes(data)
    _write(f"{folder}/config.json", json.dumps({"vocab_size": rows}))


def _write_rows(folder, rows, spare):
    """All rows point one way, but for the spare ones and that of the letter e."""
    numbers = [number for row in range(rows + spare) for number in ((0, 1) if row >= rows or row == 71 else (1, 0))]
    tensor = {"dtype": "F32", "shape": [rows + spare, 2], "data_offsets": [0, 4 * len(numbers)]}
    header = json.dumps({"wte.weight": tensor}).encode()
    data = struct.pack(f"<Q{len(header)}s{len(numbers)}f", len(header), header, *numbers)
    Path(folder, "model.safetensors").write_bytes(data)
    _write(f"{folder}/config.json", json.dumps({"vocab_size": rows + spare}))


def _without_wording(checkup):
    for finding in checkup["findings"]:
        finding.update(dict.fromkeys(("message", "evidence", "cure"), ""))
    checkup["weights"] = ""


def _answer(line):
    arguments = shlex.split(line)
    if arguments[:2] == ["check", "renamed"]:
        _write_rows("renamed", 401, spare=4)
    if "--with-model" in arguments:
        _write_model("bytes", 400)
    status, output = run(arguments)
    assert status == 0 and output, line
    if "--pretty" in arguments or "--summary" in arguments:  # A drawing may change.
        return {}
    answer = json.loads(output) if "--json" in arguments else output
    if arguments[0] == "convert":
        answer["notes"] = []  # Their wording may change.
    if arguments[0] == "check":
        _without_wording(answer)
    return {"output": answer, "written": _written(arguments)}


def _rejections():
    records = [json.loads(line) for line in Path("rejected.jsonl").read_bytes().splitlines()]
    for record in records:
        assert record.pop("reason")  # Its wording may change.
    return records


def _explorer_status(line):
    command = [sys.executable, "-m", "tokui", *shlex.split(line)]
    done = subprocess.run(command, input=b"", capture_output=True, start_new_session=True)
    assert b"terminal" in done.stderr or done.returncode == 0, done.stderr
    return done.returncode


def unused_flags():
    """What a `--help` offers, and no line here gives to that command."""
    unused = []
    for command in ("", *COMMANDS):
        lines = (
            [line for line in (*LINES, *FAILING_LINES, *CLUSTER_LINES, *VIEW_LINES) if line.startswith(command)]
            if command
            else EXPLORER_LINES
        )
        used = {"-h", "--help", "--locale", *shlex.split(" ".join(lines))}
        _, text = run([*command.split(), "--help"])
        offered = re.findall(r"(?:^  |, )(--?[a-z][a-z-]*)", text, re.MULTILINE)
        unused += [f"tokui {command} {flag}" for flag in offered if flag not in used]
    return unused


def command_answers():
    answers = {f"tokui {line}": _answer(line) for line in LINES}
    rejections = _rejections()
    answers["rejected.jsonl"] = [record for record in rejections if record["filter"] != "unreadable"]
    answers["rejected.jsonl, unreadable"] = [record for record in rejections if record["filter"] == "unreadable"]
    answers |= {f"tokui {line}": _explorer_status(line) for line in (*EXPLORER_LINES, *VIEW_LINES)}
    helps = [f"{command} {flag}".strip() for command in ("", *COMMANDS) for flag in ("-h", "--help")]
    helps += [f"{command} --locale zh --help".strip() for command in ("", "learn", *COMMANDS)]
    return answers | {f"tokui {line}": run(shlex.split(line))[0] for line in (*FAILING_LINES, *CLUSTER_LINES, *helps)}
