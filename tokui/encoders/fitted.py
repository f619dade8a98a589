"""A WordPiece or Unigram tokenizer that was just trained, with what its export needs."""

import json

from tokenizers import Tokenizer

from tokui.bpe.pipeline import Json
from tokui.bpe.spec import tokenizer_config
from tokui.encoders.huggingface import HuggingFaceEncoder
from tokui.recipe import Recipe


class Fitted(HuggingFaceEncoder):
    def __init__(self, algorithm: str, recipe: Recipe, spec: Json, samples: list[str]) -> None:
        super().__init__(algorithm, Tokenizer.from_str(json.dumps(spec)), tokenizer_config(recipe))
        self.recipe, self.spec, self.samples = recipe, spec, samples
