"""A translation that was kept can be worded again, and users' text within it never is."""

import pickle
from pathlib import Path
from threading import Lock

import pytest

from tokui.core.errors import TokuiError, explain
from tokui.core.i18n import headed, listed, on_lines, retranslated, sentences, tr, tr_n
from tokui.core.locales import use_locale

NAME = "Next pair"  # It is also a message of the catalogue.


def messages():
    picks, bans = tr_n("{count:,} pick", "{count:,} picks", 1200), tr_n("{count:,} ban", "{count:,} bans", 1)
    refusal = TokuiError(tr("Name a folder to write in."))
    return [
        tr("This starts again, and discards {picks} and {bans}.", picks=picks, bans=bans),
        sentences(tr("Banned {token}.", token=NAME), tr("l on the Train tab lists the bans.")),
        on_lines([headed(Path(NAME), explain(refusal)), tr("Skipped: {problem}", problem=refusal)]),
        tr("{flag} takes text, not {value!r:.40}.", flag="--pad", value=[1, NAME]),
        explain(FileNotFoundError(2, "No such file or directory", NAME)),
        listed([NAME, *map(str, range(5000))]),
    ]


@pytest.mark.parametrize(("first", "second"), [("en", "zh"), ("zh", "en")])
def test_a_kept_message_reads_as_if_it_had_been_made_in_the_new_language(first, second):
    use_locale(first)
    kept = pickle.loads(pickle.dumps(messages()))
    use_locale(second)
    assert list(map(retranslated, kept)) == messages()
    assert not set(kept) & set(messages())


def test_users_text_is_never_translated():
    kept = [NAME, str(TokuiError(NAME)), explain(OSError(NAME)), *messages()[1:]]
    use_locale("zh")
    assert tr("Next pair") != NAME
    assert all(NAME in retranslated(text) for text in kept)


def test_an_error_keeps_its_message_through_pickling_though_a_field_cannot_be_pickled():
    error = pickle.loads(pickle.dumps(TokuiError(tr("Banned {token}.", token=(lock := Lock())))))
    use_locale("zh")
    assert retranslated(str(error)) == tr("Banned {token}.", token=lock)


def test_a_password_does_not_come_back_in_another_language():
    shown = explain(TokuiError(tr("Skipped: {problem}", problem="https://me:secret@example.org/a.txt")))
    use_locale("zh")
    assert "secret" not in retranslated(shown) and b"secret" not in pickle.dumps(shown)
