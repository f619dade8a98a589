import pytest

from tokui.formats.load import open_tokenizer
from tokui.formats.sentencepiece_schema import ModelProto


@pytest.mark.smoke
def test_a_model_opens_with_protobuf_alone(tmp_path):
    pieces = [{"piece": "<unk>", "type": "UNKNOWN"}, *({"piece": text, "score": -1} for text in ("▁", "a", "▁a"))]
    model = ModelProto(
        pieces=pieces, trainer_spec={"bos_id": -1, "eos_id": -1}, normalizer_spec={"add_dummy_prefix": True}
    )
    (tmp_path / "tokenizer.model").write_bytes(model.SerializeToString())
    assert open_tokenizer(str(tmp_path / "tokenizer.model")).encode("a  aa?") == [3, 3, 2, 0]
