"""A copy of the tokenizer lies beside prepared data, so that the ids can be decoded wherever the folder goes."""

import shutil
from pathlib import Path
from typing import NamedTuple

from tokui.core.disk import fingerprint, is_same_file
from tokui.formats.config import BESIDE, CONFIG, MODEL_FILES, public_config
from tokui.formats.format import write_large_json
from tokui.formats.huggingface import MAIN, TokenizerJson
from tokui.formats.load import main_file_in
from tokui.formats.manifest import TOKENIZER_FILES, Manifest
from tokui.formats.prepared import DATA_TOKENIZER
from tokui.formats.registry import READERS
from tokui.formats.tiktoken import RANKS, RANKS_SETTINGS
from tokui.tokenizer.definition import NAMED_TEMPLATES, Model, spec_of
from tokui.tokenizer.pretrained import as_base
from tokui.tokenizer.scores import needs_scores
from tokui.tokenizer.tokenizer import Tokenizer


def _originals(tokenizer: Tokenizer) -> dict[str, Path]:
    """Return the tokenizer's files by the names that their copies get. A format that must be converted has none."""
    main, *beside = tokenizer.files
    if beside == [main.with_name(main.name + ".json")]:
        return {RANKS: main, RANKS_SETTINGS: beside[0]}
    if not isinstance(next((reader for reader in READERS if reader.reads(main)), None), TokenizerJson):
        return {}
    others = [path for path in map(main.with_name, (*BESIDE, NAMED_TEMPLATES)) if path.exists()]
    return {**{path.name: path for path in others if main.name != DATA_TOKENIZER}, MAIN: main}


def _is_there(folder: Path, tokenizer: Tokenizer) -> bool:
    """Say whether the tokenizer that the folder gives is this one."""
    main, originals = main_file_in(folder), _originals(tokenizer)
    if main and is_same_file(main, tokenizer.files[0]):
        return True
    if not (main and main.name in originals):
        return False
    names = {*originals, *(name for name in BESIDE if (folder / name).exists())}
    return all(name in originals and fingerprint(originals[name]) == fingerprint(folder / name) for name in names)


class TokenizerCopy(NamedTuple):
    names: tuple[str, ...] = ()
    """These files are to be written."""
    earlier: tuple[str, ...] = ()
    """These files of an earlier `prepare` give way."""
    staying: tuple[str, ...] = ()
    """These files of an earlier `prepare` serve again."""

    def write(self, stage: Path, tokenizer: Tokenizer) -> bool:
        """Tell whether the tokenizer's own files were copied, and not converted."""
        if not self.names:
            return False
        originals = _originals(tokenizer)
        if originals and DATA_TOKENIZER not in self.names:
            for name, path in originals.items():
                if name == CONFIG and (public := public_config(path)):
                    (stage / name).write_bytes(public.encode())
                else:
                    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, stage / name)
            return True
        converted = as_base(tokenizer) if tokenizer.model is Model.RANKS else tokenizer
        if DATA_TOKENIZER in self.names:
            write_large_json(stage / DATA_TOKENIZER, spec_of(converted))
        else:
            TokenizerJson().write(stage, converted)
        return False


def copy_for(folder: Path, tokenizer: Tokenizer | None) -> TokenizerCopy:
    """An export or a model in the folder stays as it is. Beside one, the copy is a single file under another name."""
    earlier = Manifest(folder).tokenizer_copy()
    if tokenizer is None or not tokenizer.files:
        return TokenizerCopy(earlier=earlier)
    if _is_there(folder, tokenizer):
        staying = tuple(name for name in earlier if name != DATA_TOKENIZER)
        return TokenizerCopy(earlier=tuple(name for name in earlier if name == DATA_TOKENIZER), staying=staying)
    main = main_file_in(folder)
    present = {name for name in (*TOKENIZER_FILES, *MODEL_FILES) if (folder / name).exists()} | {main and main.name}
    if present - {*earlier, None} or needs_scores(tokenizer):  # Other programs would misread its tokenizer.json.
        return TokenizerCopy((DATA_TOKENIZER,), earlier)
    return TokenizerCopy(tuple(_originals(tokenizer)) or (MAIN, CONFIG), earlier)
