"""BPE the slow and obvious way: lists of ids, recounted for every question. The engine is held to this."""

import re
from collections import Counter
from itertools import pairwise

from tokenizers import Regex, normalizers, pre_tokenizers

from tokui.tokenizer.pipeline import split_pattern

PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTES_BY_ID = PRINTABLE + [byte for byte in range(256) if byte not in PRINTABLE]
WORD_END = b"</w>"


def split(text, name, digits=None, regex=None):
    """The pieces of a text, by Hugging Face's regex engine."""
    if name == "whitespace":
        splitter = pre_tokenizers.WhitespaceSplit()
    else:
        splitter = pre_tokenizers.Split(Regex(regex or split_pattern(name, digits)), "isolated")
    return [piece for piece, _ in splitter.pre_tokenize_str(text)]


def pieces_of(documents, recipe):
    pieces = Counter()
    specials = "|".join(map(re.escape, sorted(recipe.specials, key=len, reverse=True)))
    for document in documents:
        for text in re.split(specials, document) if specials and recipe.special_text == "cut" else [document]:
            if recipe.normalize != "none":
                text = getattr(normalizers, recipe.normalize.upper())().normalize_str(text)
            pieces.update(split(text, recipe.split, recipe.digits, recipe.split_regex))
    return pieces


def alphabet_of(pieces, recipe):
    counts = Counter(character for piece in pieces.elements() for character in piece)
    ranked = sorted(counts.keys() - set(recipe.specials), key=lambda character: (-counts[character], character))
    size = recipe.alphabet_size
    if size is None and recipe.unknown == "bytes":
        size = (recipe.vocab_size - len(recipe.specials) - 256 - recipe.ends_words) // 2
    return sorted(ranked[:size])


class PlainTrainer:
    """`words` holds each distinct piece as ids, with its count. None is a character outside the alphabet."""

    def __init__(self, documents, recipe, bans=()):
        self.recipe, self.bans, self.merges, self._earlier_words = recipe, set(bans), [], []
        pieces = pieces_of(documents, recipe)
        fixed = [special.encode() for special in (*recipe.specials, *recipe.added_tokens)]
        if recipe.level == "byte":
            symbols = [bytes([byte]) for byte in BYTES_BY_ID]
        else:
            fixed += [bytes([byte]) for byte in range(256)] if recipe.unknown == "bytes" else []
            symbols = [character.encode() for character in alphabet_of(pieces, recipe)]
        ending = [WORD_END] if recipe.ends_words else []
        self.tokens = fixed + symbols + ending
        self.lengths = [1] * len(self.tokens)
        ids = {data: token for token, data in enumerate(symbols + ending, len(fixed))}
        self.words = []
        for piece, count in pieces.items():
            units = [bytes([byte]) for byte in piece.encode()] if recipe.level == "byte" else map(str.encode, piece)
            self.words.append(([ids.get(unit) for unit in [*units, *ending]], count))

    def counts(self):
        counts = Counter()
        for word, count in self.words:
            for pair in pairwise(word):
                if None not in pair:
                    counts[pair] += count
        return counts

    def allows(self, left, right):
        recipe, data = self.recipe, self.tokens[left] + self.tokens[right]
        if data in self.bans or data in map(str.encode, recipe.specials):
            return False
        if recipe.max_token_length and self.lengths[left] + self.lengths[right] > recipe.max_token_length:
            return False
        if recipe.ends_words and self.tokens[right].endswith(WORD_END):
            data = data.removesuffix(WORD_END)
        if recipe.ends_words and WORD_END in data:
            return False
        return not (recipe.level == "char" and re.fullmatch(rb"<0x[0-9a-fA-F+][0-9a-fA-F]>", data))

    def ranked(self):
        """Every pair that may be merged, as (left, right, count), best first."""

        def rank(entry):
            left, right, count = entry
            length = self.lengths[left] + self.lengths[right] if self.recipe.tie_break == "shortest" else 0
            return -count, length, left, right

        return sorted(((*pair, count) for pair, count in self.counts().items() if self.allows(*pair)), key=rank)

    def is_full(self):
        return len(self.tokens) >= self.recipe.vocab_size or len(self.merges) == self.recipe.merges

    def step(self):
        best = self.ranked()[:1]
        if self.is_full() or not best or best[0][2] < self.recipe.min_frequency:
            return None
        return self.merge(*best[0][:2])

    def run(self):
        while self.step():
            pass
        return self.merges

    def merge(self, left, right):
        self.merges.append((left, right, self.counts()[left, right]))
        self._earlier_words.append(self.words)
        self.words = [(replaced(word, [left, right], len(self.tokens)), count) for word, count in self.words]
        self.tokens.append(self.tokens[left] + self.tokens[right])
        self.lengths.append(self.lengths[left] + self.lengths[right])
        return self.merges[-1]

    def undo(self):
        self.words = self._earlier_words.pop()
        self.tokens.pop()
        self.lengths.pop()
        return self.merges.pop()

    def contexts(self, tokens):
        """How often each (before, after) stands around a run of tokens."""
        found = Counter()
        for word, count in self.words:
            padded = [None, *word, None]
            for place in range(1, len(padded) - len(tokens)):
                if padded[place : place + len(tokens)] == list(tokens):
                    found[padded[place - 1], padded[place + len(tokens)]] += count
        return found


def replaced(word, pair, token):
    merged = []
    for symbol in word:
        merged.append(symbol)
        if merged[-2:] == pair:
            merged[-2:] = [token]
    return merged
