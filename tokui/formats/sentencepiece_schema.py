"""The fields of a SentencePiece model that tokui reads, declared to protobuf.

The sentencepiece package has the whole schema, but no wheel for musl, so it would stop an install there.
"""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

_SCHEMA = """
name: "sentencepiece_model.proto"
message_type {
  name: "Model"
  field { name: "pieces" number: 1 type_name: "Piece" label: LABEL_REPEATED }
  field { name: "trainer_spec" number: 2 type_name: "Trainer" }
  field { name: "normalizer_spec" number: 3 type_name: "Normalizer" }
}
message_type {
  name: "Piece"
  field { name: "piece" number: 1 type: TYPE_STRING }
  field { name: "score" number: 2 type: TYPE_FLOAT }
  field { name: "type" number: 3 type_name: "Type" default_value: "NORMAL" }
  enum_type {
    name: "Type"
    value { name: "NORMAL" number: 1 }
    value { name: "UNKNOWN" number: 2 }
    value { name: "CONTROL" number: 3 }
    value { name: "USER_DEFINED" number: 4 }
    value { name: "UNUSED" number: 5 }
    value { name: "BYTE" number: 6 }
  }
}
message_type {
  name: "Trainer"
  field { name: "model_type" number: 3 type_name: "ModelType" default_value: "UNIGRAM" }
  field { name: "treat_whitespace_as_suffix" number: 24 type: TYPE_BOOL }
  field { name: "byte_fallback" number: 35 type: TYPE_BOOL }
  field { name: "unk_id" number: 40 type: TYPE_INT32 }
  field { name: "bos_id" number: 41 type: TYPE_INT32 default_value: "1" }
  field { name: "eos_id" number: 42 type: TYPE_INT32 default_value: "2" }
  field { name: "pad_id" number: 43 type: TYPE_INT32 default_value: "-1" }
  enum_type {
    name: "ModelType"
    value { name: "UNIGRAM" number: 1 }
    value { name: "BPE" number: 2 }
    value { name: "WORD" number: 3 }
    value { name: "CHAR" number: 4 }
  }
}
message_type {
  name: "Normalizer"
  field { name: "precompiled_charsmap" number: 2 type: TYPE_BYTES }
  field { name: "add_dummy_prefix" number: 3 type: TYPE_BOOL default_value: "true" }
  field { name: "remove_extra_whitespaces" number: 4 type: TYPE_BOOL default_value: "true" }
}
"""

_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
ModelProto = message_factory.GetMessageClass(_pool.FindMessageTypeByName("Model"))
