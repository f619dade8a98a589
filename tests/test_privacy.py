"""No message holds a credential, and no output folder tells where it was made."""

import json
import os
import shlex
import shutil
import stat
import sys
from pathlib import Path
from threading import Event

import pytest
from loopback import serving
from support import SAMPLES, assert_clean_error, files_in, run_cli

from tokui import Cancelled, TrainerModel
from tokui.core.paths import cache_folder, state_folder
from tokui.core.progress import Monitor
from tokui.core.redaction import masked, masked_message
from tokui.corpus import shards
from tokui.corpus.selection import Selection
from tokui.executor import run as executor
from tokui.tasks.clean.run import clean
from tokui.tasks.repeat_command import train_command

SECRET, OWNER = "s3cr3t", "rumpelstiltskin"
TEXT = (SAMPLES / "english.txt").read_bytes()
RECORDS = "\n".join(["{broken", *(json.dumps({"text": line}) for line in TEXT.decode().splitlines()), "{broken"])
RELEASES = Path(__file__).parent / "compatibility" / "releases"


def with_secrets(address, name="a.txt"):
    return address.replace("//", f"//{SECRET}-user:{SECRET}-password@") + f"/{name}?dl=1&token={SECRET}-token"


@pytest.fixture
def home(cli, tmp_path, monkeypatch):
    """It holds every kind of input. Commands run in a folder outside it."""
    home = tmp_path / OWNER
    (home / "data").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    (home / "a.txt").write_bytes(TEXT)
    (home / "data" / "b.jsonl").write_text(RECORDS, "utf-8")
    (home / "held.txt").write_text("Some other words, held out of the training.\n")
    (home / "terms.txt").write_text("zebra\n")
    (home / "chat.jinja").write_text("{% for message in messages %}{{ message['content'] }}{% endfor %}")
    shutil.make_archive(home / "books", "zip", home / "data")
    assert cli("train", home / "a.txt", "--preset", "gpt4", "--merges", 30, "-o", home / "base").returncode == 0
    config = json.loads((home / "base" / "tokenizer_config.json").read_bytes())
    noted = {"name_or_path": str(home), "spm_file": str(home / "x"), "inner": {"_name_or_path": str(home)}}
    (home / "base" / "tokenizer_config.json").write_text(json.dumps(config | noted))
    for name in ("config.json", "preprocessor_config.json"):
        (home / "base" / name).write_text(json.dumps(noted))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return home


@pytest.fixture
def server(home):
    files = {"/a.txt": TEXT, "/b.jsonl": RECORDS.encode(), "/books.zip": (home / "books.zip").read_bytes()}

    def answer(request):
        body = files.get(request.path.partition("?")[0]) if SECRET in request.path else None
        return (200, {"Content-Length": len(body)}, body) if body else (403, {}, b"")

    with serving(answer) as address:
        yield address


def assert_nothing_private_in(folder, tmp_path):
    for name, data in files_in(Path(folder)).items():
        for word in (SECRET, OWNER, tmp_path.name):
            assert word not in name and word.encode() not in (data or b""), (name, word)


READERS = (
    "train {} --merges 5 -o out",
    "train ~/a.txt {} --sample 9kB --mix 1,1 --merges 5 -o out",
    "train ~/a.txt --holdout {} --merges 5 -o out",
    "extend {0} --base ~/base --add 5 --holdout {0} -o out",
    "shrink {0} --base ~/base --vocab-size 270 --holdout {0} -o out",
    "prepare {} ~/a.txt -t ~/base -o out",
    "clean {} -o out/kept.jsonl --rejected out/rejected.jsonl",
    "count {} ~/a.txt -t ~/base",
    "eval {} -t ~/base",
    "peek {}",
)
OTHER_PLACES = (
    "extend ~/a.txt --add 5 -o out --base {}",
    "shrink ~/a.txt --vocab-size 270 -o out --base {}",
    *(
        f"train ~/a.txt --merges 5 -o out {flag} {{}}"
        for flag in ("--like", "--terms", "--blocklist", "--chat-template", "--recipe", "--resume", "--no-such-flag")
    ),
    "train ~/a.txt --merges 5 -o {}",
    "prepare ~/a.txt -t ~/base -o {}",
    "prepare ~/a.txt -o out -t {}",
    "convert -t ~/base --to tiktoken -o {}",
    "convert --to huggingface -o out -t {}",
    "clean ~/a.txt -o {}",
    "clean ~/a.txt -o out/kept.jsonl --rejected {}",
    "clean ~/a.txt -o out/kept.jsonl --filter {}",
    "encode words -t {}",
    "vocab -t {}",
    "diff ~/base {}",
    "decode --bin {}",
    "learn {}",
)


def run_both_ways(cli, command, place, tmp_path):
    """The exit codes, with and without --json."""
    codes = set()
    for flags in ([], ["--json"]):
        done = cli(*shlex.split(command.format(shlex.quote(str(place)))), *flags)
        assert SECRET not in done.stdout + done.stderr and "Unexpected" not in done.stderr, done
        assert_nothing_private_in(".", tmp_path)
        shutil.rmtree("out", ignore_errors=True)
        codes.add(done.returncode)
    return codes


@pytest.mark.parametrize(
    "command", [READERS[0], *(pytest.param(command, marks=pytest.mark.slow) for command in READERS[1:])]
)
def test_a_corpus_leaves_no_secret_and_no_path(cli, home, server, command, tmp_path, user_folders):
    urls = [with_secrets(server, name) for name in ("a.txt", "b.jsonl", "books.zip")]
    paths = [home / "a.txt", f"../{OWNER}/data", "~/a.txt", home / "a*.txt", f"zip://*.jsonl::{home / 'books.zip'}"]
    for source in (*urls, *paths, (home / "a.txt").as_uri()):
        assert run_both_ways(cli, command, source, tmp_path) == {0}, source
    refused = with_secrets(server, "none.txt")
    for source in (refused, f"zip://*.txt::{refused}", refused.replace("http", "nosuch"), refused.replace("-p", "/ p")):
        assert run_both_ways(cli, command, source, tmp_path) == {1}, source
    assert not any(SECRET.encode() in (data or b"") for data in files_in(user_folders).values())


@pytest.mark.parametrize("command", OTHER_PLACES)
def test_a_url_where_none_belongs_is_refused_without_its_secrets(cli, server, command, tmp_path):
    assert 0 not in run_both_ways(cli, command, with_secrets(server), tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "train {0}/a.txt --merges 5 --like {0}/base --terms {0}/terms.txt --blocklist {0}/terms.txt -o out",
        "extend {0}/a.txt --add 5 --base {0}/base --chat-template {0}/chat.jinja -o out",
        "convert -t {0}/base --to huggingface -o out",
        "prepare {0}/a.txt -t {0}/base --layout megatron -o out",
        "clean {0}/*.txt -o out/kept.jsonl --rejected out/rejected.jsonl",
        "clean {0} -o out/kept.jsonl",
    ],
)
def test_no_other_path_is_written(cli, home, command, tmp_path):
    for spelling in (home, f"../{OWNER}"):
        assert run_both_ways(cli, command, spelling, tmp_path) == {0}


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["HF_ENDPOINT", "http_proxy", "--cluster"])
def test_the_address_of_a_mirror_a_proxy_or_a_cluster_keeps_its_secrets(server, variable):
    address = server.replace("//", f"//{SECRET}:{SECRET}@")
    env = {"HF_ENDPOINT": server, "no_proxy": "", "NO_PROXY": "", "http_proxy": server, "HF_HUB_OFFLINE": "0"}
    commands = ["encode words -t org/name", "peek hf://datasets/org/name", f"peek {server}/none.txt"]
    if variable == "--cluster":
        pytest.importorskip("distributed")
        commands = [f"count ~/a.txt -t ~/base --cluster {address.replace('http://', to)}" for to in ("tcp://", "")]
    for command in commands:
        done = run_cli(*command.split(), env=env | {variable: address})
        assert done.returncode == 1 and SECRET not in done.stdout + done.stderr, done


def test_the_checkpoint_of_a_job_that_was_stopped_has_no_path_and_its_warnings_come_back(home, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_FILES", 1)
    for name in "cdefghijklmnop":
        (home / "data" / f"{name}.jsonl").write_text(RECORDS, "utf-8")
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    selection, output, stop = Selection((str(home / "data"),)), Path("out/kept.jsonl"), Event()
    with pytest.raises(Cancelled):
        clean(
            selection, output, Monitor(lambda _: list(Path("out").glob(".tokui-job-*/*/parts-0")) and stop.set(), stop)
        )
    assert any(b"b.jsonl" in path.read_bytes() for path in Path("out").rglob("result.json"))
    assert_nothing_private_in("out", tmp_path)
    assert f"{home / 'data' / 'b.jsonl'}, line 1:" in clean(selection, output, Monitor()).report.warnings[0]


@pytest.mark.parametrize("kind", ["absolute", "relative", "near", "url"])
def test_a_moved_export_resumes_and_repeats_from_anywhere(cli, home, server, kind, tmp_path, monkeypatch):
    folder = {"relative": Path("..", OWNER), "near": shutil.copytree(home, Path.cwd() / "inputs")}.get(kind, home)
    source = with_secrets(server) if kind == "url" else folder / "a.txt"
    flags = ["--base", folder / "base", "--blocklist", folder / "terms.txt", "--chat-template", folder / "chat.jinja"]
    first = cli("extend", source, *flags, "--holdout", folder / "held.txt", "--add", 9, "-o", "out", "--json")
    (tmp_path / "far" / "away").mkdir(parents=True)
    os.rename("out", tmp_path / "far" / "away" / "moved")
    monkeypatch.chdir(tmp_path / "far")
    for flags in (["--resume", "away/moved"], ["--recipe", "away/moved/tokui.toml"], ["--recipe", "again/tokui.toml"]):
        done = cli("extend", *flags, "--add", 12, "-o", "again", "--force", "--json")
        assert done.returncode == 0, done.stderr
        again = json.loads(done.stdout)
        assert again["added"] == 12 and again["characters"] == json.loads(first.stdout)["characters"]
        assert [Path(name).name for name in again["held_out"]] == ["held.txt"]
        assert_nothing_private_in("again", tmp_path)


@pytest.mark.parametrize("is_url", [False, True])
def test_another_machine_opens_the_run_and_asks_for_its_corpus(cli, home, server, is_url):
    source = with_secrets(server) if is_url else home / "a.txt"
    assert cli("train", source, "--merges", 5, "-o", "out").returncode == 0
    shutil.rmtree(state_folder())
    assert "a.txt" in TrainerModel().resume("out")
    for flags in (["--resume", "out"], ["--recipe", "out/tokui.toml"]):
        assert_clean_error(cli("train", *flags, "--merges", 9, "-o", "more", "--force"), "a.txt", "Give")
        assert cli("train", source, *flags, "--merges", 9, "-o", "more", "--force").returncode == 0


def test_a_url_that_leaves_no_copy_is_stored_without_its_password_and_asked_for(cli, home, tmp_path, user_folders):
    from fsspec import filesystem

    filesystem("memory").pipe(f"/{SECRET}:{SECRET}@host/books.zip", (home / "books.zip").read_bytes())
    filesystem("memory").pipe(f"/{SECRET}:{SECRET}@host/a.txt", TEXT)
    for source in (f"memory://{SECRET}:{SECRET}@host/a.txt", f"zip://*::memory://{SECRET}:{SECRET}@host/books.zip"):
        assert cli("train", source, "--holdout", source, "--merges", 5, "-o", "out", "--force").returncode == 0
        for flags in (["--resume", "out"], ["--recipe", "out/tokui.toml"]):
            done = cli("train", *flags, "--merges", 9, "-o", "more", "--force")
            assert done.returncode == 1 and "lacks its password" in done.stderr and "Give" in done.stderr
        assert cli("train", source, "--resume", "out", "--merges", 9, "-o", "more", "--force").returncode == 0
        assert_nothing_private_in(".", tmp_path)
        assert not any(SECRET.encode() in (data or b"") for data in files_in(user_folders).values())
    filesystem("memory").rm(f"/{SECRET}:{SECRET}@host", recursive=True)


def test_two_sources_with_one_name_stay_apart(cli, home):
    (home / "data" / "a.txt").write_text("Quite another text, and another.")
    cli("train", home / "a.txt", home / "data" / "a.txt", "--merges", 5, "-o", "out")
    assert TrainerModel().resume("out") is None


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_what_is_written_from_an_earlier_run_file_is_clean(cli, home, release, tmp_path):
    run = json.loads((RELEASES / release / "exports" / "default" / "tokui.json").read_bytes())
    shutil.copy(SAMPLES / "chinese.txt", home)
    run["corpus"] |= {"sources": [str(home / "chinese.txt"), "a.txt"], "directory": str(home)}
    (home / "tokui.json").write_text(json.dumps(run))
    for saved in (home / "tokui.json", "out"):
        assert cli("train", "--resume", saved, "--vocab-size", 490, "-o", "out", "--force").returncode == 0
        assert_nothing_private_in("out", tmp_path)
        configs = (RELEASES / release / "exports" / "default", Path("out"))
        assert len({json.loads((at / "tokenizer_config.json").read_bytes())["chat_template"] for at in configs}) == 1


def test_a_holdout_is_in_the_repeat_command_and_one_that_is_gone_is_only_announced(cli, home, server):
    cli("train", with_secrets(server), "--holdout", home / "held.txt", "--merges", 5, "-o", "out")
    (model := TrainerModel()).resume("out")
    words = shlex.split(command := train_command(model.snapshot(), "out"))
    assert words[words.index("--holdout") + 1] == str(home / "held.txt") and SECRET not in command
    (home / "held.txt").unlink()
    done = cli("train", "--resume", "out", "--merges", 9, "-o", "more")
    assert done.returncode == 0 and "held.txt" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps each user's folders private by itself.")
@pytest.mark.parametrize("is_old", [False, True])
def test_only_its_owner_can_read_the_state_and_the_cache(cli, server, user_folders, is_old):
    folders = user_folders / "state" / "tokui", user_folders / "cache" / "tokui"
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
        if is_old:
            folder.mkdir()
            (folder / "copied.txt").touch(0o644)
            folder.chmod(0o755)
    assert cli("train", with_secrets(server), "--merges", 5, "-o", "out").returncode == 0
    assert (state_folder(), cache_folder()) == folders
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert [path for path in (*folders, *files) if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See https://me@x.org:p@ss@host:80/a.txt?dl=1&sig=a/b=.", "See https://***@host:80/a.txt?dl=1&sig=***."),
        ("zip://*.txt::ftp://a:b@host/c.zip", "zip://*.txt::ftp://***@host/c.zip"),
        ("'http:/a:b@[::1]:8/c?d'", "'http:/***@[::1]:8/c?***'"),
        ("无法下载 http://host/a?名=值&key=1（超时）", "无法下载 http://host/a?名=***&key=***（超时）"),
        ("with url: /a.txt?token=b (Caused by", "with url: /a.txt?token=*** (Caused by"),
        ("at a:b@host:8786.", "at ***@host:8786."),
    ],
)
def test_a_message_is_masked(text, shown):
    assert masked_message(text) == shown == masked_message(shown)


@pytest.mark.parametrize(
    "source", ["hf://datasets/org/name@main/a.txt", "s3://bucket/part-?.txt", "http://host:80/@a/b.txt?download=true"]
)
def test_an_address_without_secrets_stays_whole(source):
    assert masked(source) == source
