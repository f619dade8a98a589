"""A WordPiece or Unigram tokenizer that was just trained, with what its export needs."""

import json

import tokenizers

from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.recipe import Recipe
from tokui.tokenizer.spec import tokenizer_config


class Fitted(HuggingFaceEncoder):
    def __init__(self, algorithm: str, recipe: Recipe, spec: Json, samples: list[str]) -> None:
        super().__init__(algorithm, tokenizers.Tokenizer.from_str(json.dumps(spec)), tokenizer_config(recipe))
        self.recipe, self.spec, self.samples = recipe, spec, samples
