"""SentencePiece models for tests."""

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from support import SAMPLES


def trained_model(folder, **options):
    with (path := folder / "tokenizer.model").open("wb") as file:
        lines = iter((SAMPLES / "english.txt").read_text("utf-8").splitlines())
        options = {"vocab_size": 500, "hard_vocab_limit": False, "minloglevel": 2, **options}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=file, **options)
    return path


def with_appended(path, texts, target=None):
    """As Chinese-LLaMA's script adds pieces: at the end, all with the score 0."""
    proto = ModelProto.FromString(path.read_bytes())
    known = {piece.piece for piece in proto.pieces}
    proto.pieces.extend(
        ModelProto.SentencePiece(piece=text, score=0) for text in dict.fromkeys(texts) if text not in known
    )
    (target or path).write_bytes(proto.SerializeToString())
    return target or path
