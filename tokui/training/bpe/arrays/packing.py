"""Pack several numbers in one, so that a single sort or search orders them all. High bits are drawn on the left.

Each function takes Python ints or arrays that are wide enough.
"""

import sys
from typing import Any

import numpy as np

HALF_BITS = 32
_LOW_HALF = (1 << HALF_BITS) - 1
_TIE_SYMBOL_BITS = 20  # Enough for the largest vocabulary.
_TIE_SYMBOL = (1 << _TIE_SYMBOL_BITS) - 1
MAKER_BITS, _LABEL_BITS = 10, 21
LONGEST_TIE = 1 << 22


def joined(high: Any, low: Any) -> Any:
    """| high: 32 | low: 32 |"""
    return high << HALF_BITS | low


def halves(packed: Any) -> tuple[Any, Any]:
    return packed >> HALF_BITS, packed & _LOW_HALF


def halves_in_place(packed: Any) -> tuple[Any, Any]:
    """Give views of an array's halves, which cost no copy."""
    first, second = packed.view(np.uint32).reshape(-1, 2).T
    return (second, first) if sys.byteorder == "little" else (first, second)


def label(older: Any, newer_is_right: Any) -> Any:
    """| older symbol | the newer symbol is on the right: 1 |   It tells apart the pairs that one merge bears."""
    return older << 1 | newer_is_right


def label_parts(packed: Any) -> tuple[Any, Any]:
    return packed >> 1, packed & 1


def key(newer: Any, pair_label: Any, label_bits: int) -> Any:
    """| newer symbol | label: 16 or 32 |   A merge's pairs sort after all earlier ones."""
    return newer << label_bits | pair_label


def key_parts(packed: Any, label_bits: int) -> tuple[Any, Any]:
    return packed >> label_bits, packed & (1 << label_bits) - 1


def key_of_pairs(left: Any, right: Any, label_bits: int) -> Any:
    return key(np.maximum(left, right), label(np.minimum(left, right), left < right), label_bits)


def entry(older: Any, newer_is_right: bool, site: Any) -> Any:
    """| label: 32 | site: 32 |   One occurrence of a pair that a merge bears."""
    if newer_is_right:
        site = site + (1 << HALF_BITS)
    return older << HALF_BITS + 1 | site


def made_by(maker: Any, one_entry: Any) -> Any:
    """| the merge's place in a batch: 10 | label: 21 | site: 32 |"""
    return maker << _LABEL_BITS + HALF_BITS | one_entry


def maker_parts(high_half: Any) -> tuple[Any, Any]:
    return high_half >> _LABEL_BITS, high_half & (1 << _LABEL_BITS) - 1


def tie(length: Any, left: Any, right: Any) -> Any:
    """| length, up to LONGEST_TIE: 23 | left: 20 | right: 20 |   Among equal counts the least wins."""
    return length << 2 * _TIE_SYMBOL_BITS | left << _TIE_SYMBOL_BITS | right


def tie_pair(packed: int) -> tuple[int, int]:
    return packed >> _TIE_SYMBOL_BITS & _TIE_SYMBOL, packed & _TIE_SYMBOL
