"""Unigram with dicts and loops, as the papers have it, to hold the arrays to."""

import math
from collections import Counter


def in_grains(score):
    return round(score * 4096) / 4096


def digamma(x):
    return (math.lgamma(x * (1 + 1e-5)) - math.lgamma(x * (1 - 1e-5))) / (2e-5 * x)


def substrings(word, longest):
    return [(start, end) for end in range(len(word) + 1) for start in range(max(0, end - longest), end)]


def best_split(word, scores, without=None):
    best = {0: (0.0, [])}
    for start, end in substrings(word, len(word)):
        piece = word[start:end]
        if piece in scores and piece != without:
            score = best[start][0] + scores[piece]
            if end not in best or score > best[end][0]:
                best[end] = score, [*best[start][1], piece]
    return best[len(word)][1]


def expectation(words, scores):
    expected, likelihood = Counter(), 0.0
    for word, count in words.items():
        arcs = [(a, b, math.exp(scores[word[a:b]])) for a, b in substrings(word, len(word)) if word[a:b] in scores]
        before, after = [1.0] + [0.0] * len(word), [0.0] * len(word) + [1.0]
        for start, end, probability in arcs:
            before[end] += before[start] * probability
        for start, end, probability in reversed(arcs):
            after[start] += probability * after[end]
        for start, end, probability in arcs:
            expected[word[start:end]] += count * before[start] * probability * after[end] / before[-1]
        likelihood += count * math.log(before[-1])
    return expected, likelihood


def uses_in(words, scores):
    uses = Counter()
    for word, count in words.items():
        for piece in best_split(word, scores):
            uses[piece] += count
    return uses


def losses_in(words, scores):
    uses = uses_in(words, scores)
    losses, total = {}, uses.total()
    for piece, count in uses.items():
        if len(piece) > 1:
            parts = best_split(piece, scores, without=piece)
            in_parts = sum(math.log((uses[part] + count) / (total + count * (len(parts) - 1))) for part in parts)
            losses[piece] = count / words.total() * (math.log(count / total) - in_parts)
    return losses


def seed(words, alphabet, longest, bans):
    counts = Counter()
    for word, count in words.items():
        for start, end in substrings(word, longest):
            counts[word[start:end]] += count
    covered = {piece: count * len(piece) for piece, count in counts.items() if count > 1 and piece not in bans}
    covered |= {symbol: max(1, counts[symbol]) for symbol in alphabet}
    return {piece: in_grains(math.log(value / sum(covered.values()))) for piece, value in covered.items()}


def maximised(words, scores, required):
    expected = expectation(words, scores)[0]
    counts = {piece: max(0.5, expected[piece]) for piece in scores if piece in required or expected[piece] >= 0.5}
    return {piece: in_grains(digamma(count) - digamma(sum(counts.values()))) for piece, count in counts.items()}


def best_of(worth, count):
    return sorted(worth, key=lambda piece: (-round(worth[piece], 9), len(piece), piece))[: max(0, count)]


def plain_phases(words, alphabet, size, longest=16, bans=(), pins=()):
    """Each phase's kind and scores. `words` is a Counter, and `size` leaves out the fixed tokens."""
    scores, required = seed(words, alphabet, longest, bans), {*alphabet, *pins}
    near_enough, keep = size * 11 // 10, None
    yield "seed", scores
    while True:
        for _ in range(2):
            scores = maximised(words, scores, required)
            yield "em", scores
        if len(scores) <= near_enough or keep == near_enough:
            break
        keep = max(near_enough, int(0.75 * len(scores)))
        kept = {*required, *best_of(losses_in(words, scores), keep - len(alphabet))}
        scores = {piece: scores[piece] for piece in kept}
        yield "prune", scores
    others = {piece: score for piece, score in scores.items() if piece not in required}
    yield "finish", {piece: scores[piece] for piece in (*required, *best_of(others, size - len(required)))}
