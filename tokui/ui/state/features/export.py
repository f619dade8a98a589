"""Write the tokenizer's files and the data files. A request asks before it replaces any, unless it has `force`."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tokui.core.atomic import AlreadyThere
from tokui.core.errors import TokuiError
from tokui.core.i18n import listed, tr
from tokui.core.progress import Monitor
from tokui.model import TrainerModel
from tokui.tokenizer.tokenizer import Tokenizer
from tokui.ui.state.requests import Request
from tokui.ui.state.store import Handler, handles

if TYPE_CHECKING:
    from tokui.formats.export import Export
    from tokui.tuning.plan import TuningPlan
    from tokui.tuning.record import Tuning


class ExportRequest(Request):
    """Export the run as it is at this step, or `Scene.fitted` if that is in use."""

    folder: Path
    with_data: bool = False
    with_model: bool = False
    tunes: bool = False
    force: bool = False


class DataByNameRequest(Request):
    """Open a tokenizer by its name, and go on to `DataRequest`."""

    folder: Path
    name: str


class DataRequest(Request):
    """Write the corpus as train.bin and val.bin."""

    folder: Path
    tokenizer: Tokenizer | None
    """With None, each character gets an id."""
    force: bool = False


class ConversionRequest(Request):
    """Write the tokenizer that `ExportRequest` would, in the format that one of `TARGETS` names."""

    folder: Path
    target: str
    force: bool = False


class ReportRequest(Request):
    """Write a report of the run that `ExportRequest` would export to `folder`."""

    name: str
    folder: Path
    force: bool = False


class ExportHandler(Handler):
    def _ask_to_replace(self, request: ExportRequest | ConversionRequest | DataRequest, conflict: AlreadyThere) -> None:
        question = tr("{folder} already holds {names}.", folder=request.folder, names=listed(conflict.names))
        self.store.ask(question, tr("Replace"), replace(request, force=True))

    def _may_write(self, request: ExportRequest | DataRequest, names: Iterable[str]) -> bool:
        """Say whether the files can be written. If any is in the way, ask, and agreeing sends the request again."""
        from tokui.formats.manifest import Manifest

        self.store.pause()
        try:
            Manifest(request.folder).check(list(dict.fromkeys(names)), request.force)
        except AlreadyThere as conflict:
            self._ask_to_replace(request, conflict)
            return False
        return True

    def _tuning_plan(self) -> "TuningPlan":
        from tokui.tuning.plan import TuningPlan

        def watch(tuning: "Tuning") -> None:
            self.store.post(partial(self.store.change, tuning=tuning))

        self.scene.require_rest()
        plan = TuningPlan(watch=watch, wants_samples=True)
        plan.check(self.scene.require_run().origin.selection.options)
        self.store.enough_tuning = plan.enough
        return plan

    @handles(ExportRequest)
    def export(self, request: ExportRequest) -> None:
        from tokui.analysis.export import export_step
        from tokui.formats.config import MODEL_FILES
        from tokui.formats.export import check_not_the_bases, checked_companions
        from tokui.formats.load import open_tokenizer
        from tokui.formats.manifest import Manifest
        from tokui.formats.prepared import DATA_FILES

        folder, fitted = request.folder, self.scene.fitted
        self.scene.require_run()
        names = Manifest(folder).outdated_by_export()
        if request.with_data:
            self.scene.require_corpus_files()
            names += DATA_FILES
        if request.with_model:
            if fitted or not self.scene.require_run().recipe.base:
                raise TokuiError(tr("Only a run that extends a base has a model to write."))
            names += MODEL_FILES
        tokenizer = self.scene.require_run().tokenizer
        check_not_the_bases(folder, tokenizer.base)
        names += checked_companions(folder, tokenizer, with_model=request.with_model).files
        plan = self._tuning_plan() if request.tunes else None
        if not self._may_write(request, names):
            return

        def work(model: TrainerModel, monitor: Monitor) -> "tuple[Export, Tokenizer]":
            if fitted:
                return export_step(folder, fitted.run, fitted.saved, request.force, monitor), fitted
            try:
                export = model.export(
                    folder, force=request.force, with_model=request.with_model, tuning=plan, **monitor.keywords
                )
            finally:
                self.store.post(partial(self.store.change, tuning=None))
            self.store.stored = model.saved_run()
            self.store.saver.discard()
            return export, model.tokenizer

        def done(outcome: "tuple[Export, Tokenizer]") -> None:
            export, tokenizer = outcome
            self.store.change(export=export, exported=tokenizer, prepared=None)
            if request.with_data:
                self._prepare(folder, partial(open_tokenizer, str(folder)), request.force)

        self.store.submit(work, done)

    @handles(ConversionRequest)
    def convert(self, request: ConversionRequest) -> None:
        from tokui.formats.convert import convert
        from tokui.formats.registry import TARGETS

        target, fitted = TARGETS[request.target], self.scene.fitted
        self.scene.require_run()
        self.store.pause()

        def work(model: TrainerModel, monitor: Monitor) -> "tuple[Export, Tokenizer] | AlreadyThere":
            tokenizer = fitted or model.tokenizer
            try:
                return convert(request.folder, tokenizer, target, request.force, monitor), tokenizer
            # What must make way depends on the tokenizer there, so a conflict shows late.
            except AlreadyThere as conflict:
                return conflict

        def done(outcome: "tuple[Export, Tokenizer] | AlreadyThere") -> None:
            if isinstance(outcome, AlreadyThere):
                self._ask_to_replace(request, outcome)
            else:
                self.store.change(export=outcome[0], exported=outcome[1], prepared=None)

        self.store.submit(work, done)

    @handles(ReportRequest)
    def write_report(self, request: ReportRequest) -> None:
        from tokui.reports.training import training_page
        from tokui.reports.write import check_report, report_path, write_report

        path, fitted, typed = report_path(request.name), self.scene.fitted, self.scene.text
        run = fitted.run if fitted else self.scene.require_run()
        tuning = self.scene.export.tuning if self.scene.export and self.scene.exported is run.tokenizer else None
        try:
            check_report(path, request.force, [corpus.origin.selection for corpus in run.corpora])
        except AlreadyThere:
            self.store.ask(tr("{path} is there already.", path=path), tr("Replace"), replace(request, force=True))
            return

        def work(model: TrainerModel, monitor: Monitor) -> None:
            write_report(training_page(run, request.folder, typed, tuning), path, request.force)

        self.store.pause()
        self.store.submit(work, lambda _: self.store.say(tr("Wrote the report {path}.", path=path)))

    @handles(DataByNameRequest)
    def write_data_by(self, request: DataByNameRequest) -> None:
        from tokui.formats.load import open_tokenizer

        def find(monitor: Monitor) -> Tokenizer | None:
            return None if request.name == "char" else open_tokenizer(request.name)

        def go_on(tokenizer: Tokenizer | None) -> None:
            self.write_data(DataRequest(request.folder, tokenizer))

        self.store.background.start("data_tokenizer", find, go_on)

    @handles(DataRequest)
    def write_data(self, request: DataRequest) -> None:
        from tokui.tasks.prepare.run import replaced_names

        if self._may_write(request, replaced_names(request.folder, request.tokenizer)):
            self._prepare(request.folder, lambda: request.tokenizer, request.force)

    def _prepare(self, folder: Path, get_tokenizer: Callable[[], Tokenizer | None], force: bool) -> None:
        from tokui.tasks.prepare.run import Prepared, prepare

        selection = self.scene.require_corpus_files()

        def work(model: TrainerModel, monitor: Monitor) -> Prepared:
            return prepare(selection, get_tokenizer(), folder, monitor, force=force)

        self.store.submit(work, lambda prepared: self.store.change(prepared=prepared))
