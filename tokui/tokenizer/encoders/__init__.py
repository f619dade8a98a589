"""Build the encoder for a definition. Each library is imported only when it is needed."""

from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.encoders.encoder import Encoder
from tokui.tokenizer.scores import needs_scores


def encoder_for(definition: Definition) -> Encoder:
    if definition.model is Model.RANKS:
        from tokui.tokenizer.encoders.tiktoken import RanksEncoder

        return RanksEncoder.of(definition)
    if definition.model is Model.CHARACTERS:
        from tokui.tokenizer.encoders.characters import CharacterEncoder

        return CharacterEncoder(definition.name, definition.vocabulary.listed.alphabet)
    if needs_scores(definition):
        from tokui.tokenizer.encoders.scored import ScoredEncoder

        return ScoredEncoder.of(definition)
    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    return HuggingFaceEncoder.of(definition)
