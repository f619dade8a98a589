"""Build the encoder for a definition. Each library is imported only when it is needed."""

from tokui.tokenizer.definition import Definition, Model
from tokui.tokenizer.encoders.encoder import Encoder


def encoder_for(definition: Definition) -> Encoder:
    if definition.model is Model.RANKS:
        from tokui.tokenizer.encoders.ranks import RanksEncoder

        return RanksEncoder.of(definition)
    if definition.model is Model.CHARACTERS:
        from tokui.tokenizer.encoders.characters import CharacterEncoder

        return CharacterEncoder(definition.name, definition.vocabulary.listed.alphabet)
    from tokui.tokenizer.encoders.huggingface import HuggingFaceEncoder

    return HuggingFaceEncoder.of(definition)
