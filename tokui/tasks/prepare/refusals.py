"""`prepare` stops at those of `check`'s errors that would spoil its data."""

from tokui.analysis.check.chat import missing_end, trial_chat
from tokui.analysis.check.finding import Finding, Severity, Subject
from tokui.analysis.check.ids import spoiled_ids
from tokui.core.errors import TokuiError
from tokui.core.i18n import sentences, tr
from tokui.formats.weights.model import generation_config
from tokui.tokenizer.tokenizer import Tokenizer


def _refuse(tokenizer: Tokenizer, findings: list[Finding]) -> None:
    for finding in findings:
        if finding.severity is Severity.ERROR:
            advice = tr("Nothing was written. `tokui check` says more of {name}.", name=tokenizer.name)
            raise TokuiError(sentences(finding.message, finding.evidence, finding.cure, advice))


def refuse_spoiled_ids(tokenizer: Tokenizer) -> None:
    """Refuse a tokenizer that gives ids which its model does not know. This fetches nothing."""
    _refuse(tokenizer, spoiled_ids(Subject(tokenizer, {})))


def refuse_endless_answers(tokenizer: Tokenizer) -> None:
    """Refuse a chat template that would teach a model never to stop."""
    subject = Subject(tokenizer, {})
    if (chat := trial_chat(subject)[0]) and not chat.end_written:
        subject = Subject(tokenizer, generation_config(tokenizer))  # It may stop at a token that opens the next turn.
        _refuse(tokenizer, list(missing_end(subject, trial_chat(subject)[0] or chat)))
