import random
import subprocess
import sys

import pytest
from support import HANG

from tokui import TokuiError
from tokui.core.parallel import in_order
from tokui.core.paths import cache_folder
from tokui.corpus import spool
from tokui.corpus.spool import END, Spool, SpoolShard

HOLDER = "from tokui.corpus.spool import Spool; s = Spool(); s.append(b'x'); s.finish(); print(flush=True); input()"


def spool_of(data):
    filled = Spool()
    filled.append(data)
    filled.finish()
    return filled


@pytest.mark.parametrize("has_path", [True, False])
def test_shards_are_whole_documents_that_another_process_can_read(processes, monkeypatch, has_path):
    monkeypatch.setattr(spool, "_USUAL_DOCUMENT", 8)
    if not has_path:
        monkeypatch.setattr(spool, "_location_of", lambda _: None)
    chance = random.Random(0)
    data = b"".join(b"x" * chance.choice([1, 5, 30, 300]) + END for _ in range(100))
    filled = spool_of(data)
    chunks = list(in_order(SpoolShard.read, filled.shards(100), processes))
    assert b"".join(chunks) == data
    assert all(chunk.endswith(END) and len(chunk) <= 400 for chunk in chunks)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a shard holds its bytes")
def test_a_shard_that_outlives_its_spool_says_so():
    shard = spool_of(b"gone" + END).shard(0, 5)
    with pytest.raises(TokuiError, match="cannot reach"):
        shard.read()


def test_a_killed_process_leaves_no_file():
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        holder.kill()
        holder.wait(HANG)
    assert list(cache_folder().iterdir()) == []
