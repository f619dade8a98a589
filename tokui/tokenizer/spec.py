"""A vocabulary as the contents of tokenizer.json and tokenizer_config.json."""

from tokui.tokenizer import pipeline
from tokui.tokenizer.pipeline import Json
from tokui.tokenizer.recipe import CHATML, UNKNOWN, WORD_END, Recipe
from tokui.tokenizer.vocabulary import Vocabulary

CHAT_TEMPLATE = (
    "{% if messages[0]['role'] != 'system' %}"
    "{{ '<|im_start|>system\\nYou are a helpful assistant<|im_end|>\\n' }}"
    "{% endif %}"
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)


def added_tokens(recipe: Recipe) -> list[Json]:
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return [{"id": token, "content": special, **flags} for token, special in enumerate(recipe.specials)]


def tokenizer_frame(recipe: Recipe) -> Json:
    """All but the model."""
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added_tokens(recipe),
        "normalizer": pipeline.normalizer(recipe),
        "pre_tokenizer": pipeline.pre_tokenizer(recipe),
        "post_processor": None,
        "decoder": pipeline.decoder(recipe),
    }


def tokenizer_spec(vocabulary: Vocabulary) -> Json:
    recipe = vocabulary.recipe
    spellings = [vocabulary.spelling(token) for token in range(vocabulary.size)]
    return {
        **tokenizer_frame(recipe),
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": UNKNOWN if recipe.uses_unk else None,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": WORD_END[1:] if recipe.ends_words else None,
            "fuse_unk": False,
            "byte_fallback": recipe.level == "char" and not recipe.uses_unk,
            "ignore_merges": False,
            "vocab": {spelling: token for token, spelling in enumerate(spellings)},
            "merges": [[spellings[left], spellings[right]] for left, right in vocabulary.pairs],
        },
    }


def tokenizer_config(recipe: Recipe) -> Json:
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # The one name that both transformers 4 and 5 accept.
        **pipeline.special_roles(recipe.specials),
        "add_bos_token": False,
        "add_eos_token": False,
        "add_prefix_space": False,
        "clean_up_tokenization_spaces": False,
        "spaces_between_special_tokens": False,
        "legacy": True,
        "model_max_length": 32768,
        "model_input_names": ["input_ids", "attention_mask"],
        "additional_special_tokens": [],
        "sp_model_kwargs": {},
        "added_tokens_decoder": {str(token.pop("id")): token for token in added_tokens(recipe)},
    }
    return {**config, "chat_template": CHAT_TEMPLATE} if set(CHATML[1:]) <= set(recipe.specials) else config
