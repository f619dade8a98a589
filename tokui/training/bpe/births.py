"""Put the pairs that merges have made into the table. Each thread finds those of its own stretch of the corpus."""

from typing import NamedTuple

import numpy as np

from tokui.core.parallel import side_by_side
from tokui.training.bpe import packing
from tokui.training.bpe.pairs import Ints, PairTable, Runs, run_starts


class Births(NamedTuple):
    """The new pairs of one stretch, in the order of their rows."""

    names: Ints
    """The high halves of their entries: the merge that made each, and its label."""
    starts: Ints
    """Where each one's sites start, and where the last one's end."""
    counts: Ints
    sites: Ints


def births_of(table: PairTable, sorted_entries: Ints) -> Births:
    names, sites = packing.halves_in_place(sorted_entries)
    if not len(sites):
        return Births(names, names, names, sites)
    starts, sites = run_starts(names), np.ascontiguousarray(sites)
    return Births(names[starts[:-1]].astype(np.intp), starts, table.weigh_runs(sites, starts), sites)


def _interleaved(table: PairTable, stretches: list[Births], used: int) -> tuple[Ints, Ints, Ints]:
    """Each pair lists the sites of the first stretch, and then those of the next."""
    names = np.concatenate([births.names for births in stretches])
    order = names.argsort(kind="stable")
    sizes = np.concatenate([np.diff(births.starts) for births in stretches])[order]
    ends = used + np.cumsum(sizes)
    beginnings = np.empty_like(sizes)
    beginnings[order] = ends - sizes
    cuts = np.cumsum([len(births.names) for births in stretches[:-1]])
    placed = zip(stretches, np.split(beginnings, cuts), strict=True)
    side_by_side(table.list_sites, [Runs(births.sites, births.starts, places) for births, places in placed])
    names = names[order]
    starts = run_starts(names)
    counts = np.add.reduceat(np.concatenate([births.counts for births in stretches])[order], starts[:-1])
    return names[starts[:-1]], counts, ends[starts[1:] - 1]


def add_births(table: PairTable, stretches: list[Births], first_symbol: int) -> tuple[Ints, Ints]:
    """Give, for each new row, the place in the batch of the merge that made it, and its label."""
    stretches, used = [births for births in stretches if len(births.sites)], table.bounds.item(table.size)
    if not stretches:
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    if len(stretches) == 1:
        names, starts, counts, sites = stretches[0]
        table.sites[used : used + len(sites)] = sites
        ends = starts[1:] + used
    else:
        names, counts, ends = _interleaved(table, stretches, used)
    makers, labels = packing.maker_parts(names)
    table.append(packing.key(first_symbol + makers, labels, table.label_bits), counts, ends)
    return makers, labels
