"""Sorting or coding every input once. Folds and trials filter the result."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

import numpy as np

from splitwood.columns.series import Sparse
from splitwood.data.dataset import Sample
from splitwood.grow.rows._coded import CodedBlock, all_rows
from splitwood.grow.rows._lists import FIRST_MISSING, MAX_SLOTS, SEGMENT, Block, selected
from splitwood.grow.rows._sorting import keys_to_entries, write_keys
from splitwood.grow.rows.coding import code_inputs
from splitwood.trees.splits import starts_of
from splitwood.workers import Item, Result, Workers

# A block is one task for a thread: large enough to repay the hand-over, small enough to share.
FEWEST_ENTRIES_A_BLOCK = 30_000
ENTRIES_A_BLOCK = 85_000
MOST_ENTRIES_A_BLOCK = 20_000_000
BLOCKS_A_THREAD = 4
MOST_SUMS_A_BLOCK = 2**15  # In the histograms of coded inputs, which should stay in cache.
# Each tree in progress holds a copy of the sorted inputs, so large tables grow one at a time.
MOST_ENTRIES_SIDE_BY_SIDE = 50_000_000
# Folds of a small table spend their time in Python, where threads only hinder each other.
ENTRIES_FOR_EACH_FOLD_THREAD = 100_000
# Several trees grow in one loop to share Python's overhead, unless their lists exceed the cache.
MOST_ENTRIES_TOGETHER = 4_000_000
MOST_ROWS_TOGETHER = 300_000  # The search reads their weights and residuals in no order.
FOLDS_A_THREAD = 10  # How many are made ahead of their turn.


def sort_inputs(sample: Sample, workers: Workers) -> list[Block]:
    """The lists of all rows, whatever their weight, as one node."""
    inputs, classes = np.array(sample.table.inputs, np.int32), sample.target.class_codes(sample.y)
    if not (codes := code_inputs(sample, workers)):
        return _sorted_blocks(sample, inputs, classes, workers)
    others = inputs[~np.isin(inputs, codes.inputs)]
    return [all_rows(codes, classes), *_sorted_blocks(sample, others, classes, workers)]


def _sorted_blocks(
    sample: Sample, inputs: np.ndarray, classes: np.ndarray, workers: Workers
) -> list[Block]:
    columns = sample.table.columns
    sizes = np.array([_n_stored(columns[j]) for j in inputs], dtype=np.int64)
    inputs, sizes = inputs[sizes > 0], sizes[sizes > 0]
    total = int(sizes.sum())
    each = min(max(total // (workers.n_threads * ENTRIES_A_BLOCK), 1), BLOCKS_A_THREAD)
    n_blocks = each * workers.n_threads if workers.n_threads > 1 else 1
    n_blocks = max(
        min(n_blocks, total // FEWEST_ENTRIES_A_BLOCK), 1 + total // MOST_ENTRIES_A_BLOCK
    )
    block_of = (starts_of(sizes) + sizes // 2) * n_blocks // max(total, 1)
    matrix, n_classes = sample.table.matrix, sample.n_classes

    starts, entries = starts_of(sizes), np.empty(total, np.uint64)
    lossy, segments = np.zeros(len(inputs), np.uint8), np.zeros(len(inputs), SEGMENT)
    segments["input"], segments["size"], segments["start"] = inputs, sizes, starts

    def write(own: slice) -> None:
        write_keys(matrix, inputs[own], starts[own], entries, lossy[own], classes, n_classes)

    def sort_block(own: slice) -> Block:
        zero_ranks, first = [], starts[own.start]
        for (start, size, j, _, _), lost in zip(segments[own].tolist(), lossy[own], strict=True):
            workers.advance()
            keys = entries[start : start + size]
            keys.sort()
            zero_ranks.append(keys_to_entries(matrix, j, keys, lost, classes, n_classes))
        segments["zero_rank"][own] = zero_ranks
        segments["start"][own] -= first
        return Block(entries[first : first + sizes[own].sum()], segments[own])

    # Each pass over a row-major table reads all of it, so there is only one for each thread.
    workers.map(write, _runs(block_of * workers.n_threads // n_blocks))
    return workers.map(sort_block, _runs(block_of))


def _runs(ascending: np.ndarray) -> list[slice]:
    ends = [*np.flatnonzero(ascending[1:] != ascending[:-1]) + 1, len(ascending)]
    return [slice(start, end) for start, end in pairwise([0, *ends]) if end]


def sorted_entries(lists: Sequence[Block]) -> dict[int, np.ndarray]:
    """By input that is not coded. Those of missing values are the last."""
    return {
        j: block.entry_array[start : start + size]
        for block in lists
        if not isinstance(block, CodedBlock)
        for start, size, j, _, _ in block.segment_array.tolist()
    }


def weigh_values(lists: Sequence[Block], weight: np.ndarray) -> dict[int, tuple[np.ndarray, ...]]:
    """By coded input: a row with each value; and the weight at each, then that without one."""
    return {
        j: (rows[: len(totals) - 1], totals)
        for block in lists
        if isinstance(block, CodedBlock)
        for j, rows, totals in zip(
            block.codes.inputs.tolist(), block.codes.rows, block.weigh_values(weight), strict=True
        )
    }


def inputs_with_gaps(lists: Sequence[Block], weight: np.ndarray) -> set[int]:
    """Among the rows that have a weight."""
    found = set()
    for block in lists:
        if isinstance(block, CodedBlock):
            codes = block.codes
            for at in np.flatnonzero(codes.has_gaps):
                if weight[codes.cells[:, at] == codes.n_values[at]].any():
                    found.add(int(codes.inputs[at]))
            continue
        segments, entries = block.segment_array, block.entry_array
        is_gappy = entries[segments["start"] + segments["size"] - 1] >= FIRST_MISSING
        for start, size, j, _, _ in segments[is_gappy].tolist():
            own = entries[start : start + size]
            if weight[_slots_of(own[own.searchsorted(FIRST_MISSING) :])].any():
                found.add(j)
    return found


def _slots_of(entries: np.ndarray) -> np.ndarray:
    return (entries & np.uint64(MAX_SLOTS)).view(np.int64)


def _n_stored(cells: np.ndarray | Sparse | None) -> int:
    return 0 if cells is None else len(cells.rows if isinstance(cells, Sparse) else cells)


def n_cells(blocks: Sequence[Block]) -> int:
    """A sorted list has an entry for each; a coded block has far fewer."""
    return sum([block.n_cells for block in blocks])


def select(
    blocks: Sequence[Block], keep: np.ndarray, n_slots: np.ndarray, n_sums: int, workers: Workers
) -> list[Block]:
    """Copies of the blocks with the slots in each root's mask, in as few tasks as suit the threads.
    A bin of a histogram has `n_sums`."""
    listed = [block for block in blocks if not isinstance(block, CodedBlock)]
    is_small = sum(block.n_entries for block in listed) <= MOST_ENTRIES_A_BLOCK
    groups = [listed] if workers.n_threads == 1 and is_small and listed else [[b] for b in listed]
    for block in blocks:
        if isinstance(block, CodedBlock):
            n_tasks = min(workers.n_threads, block.n_cells * len(keep) // FEWEST_ENTRIES_A_BLOCK)
            n_cached = math.ceil((block.codes.n_values + 1).sum() * n_sums / MOST_SUMS_A_BLOCK)
            groups[:0] = [
                [CodedBlock(block, own)] for own in block.codes.parts(max(n_tasks, n_cached))
            ]
    return workers.map(lambda group: kept(group, keep, n_slots), groups)


def kept(group: Sequence[Block], keep: np.ndarray, n_slots: np.ndarray) -> Block:
    """Sorted blocks as one, or a coded block, with only the slots in the masks."""
    block = selected(group, keep.view(np.uint8), n_slots)
    return CodedBlock(block, group[0].codes) if isinstance(group[0], CodedBlock) else block


def map_roots(
    job: Callable[[Sequence[Item], Workers], list[Result]],
    items: Iterable[Item],
    n_items: int,
    lists: Sequence[Block],
    n_rows: int,
    workers: Workers,
) -> list[Result]:
    """Run a job on batches of items, each of which is a root to grow from."""
    if not n_items:
        return []
    size = max(n_cells(lists), n_rows, 1)
    most = min(MOST_ENTRIES_TOGETHER // size, MOST_ROWS_TOGETHER // max(n_rows, 1))
    n_threads = min(workers.n_threads, max(n_items * size // (2 * ENTRIES_FOR_EACH_FOLD_THREAD), 1))
    # The first root is a fit's own, which is the most work. Beside it, the others share threads.
    pending, n_lanes = iter(items), max(n_threads - 1, 1)
    first = [list(islice(pending, 1))] if n_threads > 1 else []
    n_others = max(n_items - len(first), 1)
    n_batches = math.ceil(n_others / max(most, 1) / n_lanes) * n_lanes
    together = math.ceil(n_others / n_batches)
    batches = chain(first, iter(lambda: list(islice(pending, together)), []))
    results = map_folds(job, batches, lists, workers, together)
    return [result for batch in results for result in batch]


def map_folds(
    job: Callable[[Item, Workers], Result],
    folds: Iterable[Item],
    lists: Sequence[Block],
    workers: Workers,
    n_together: int = 1,
) -> list[Result]:
    """Run a job for each fold: side by side if memory allows, else each on all the threads."""
    size = n_cells(lists)
    if size * workers.n_threads > MOST_ENTRIES_SIDE_BY_SIDE:
        return [job(fold, workers) for fold in folds]
    useful = max(size * n_together // ENTRIES_FOR_EACH_FOLD_THREAD, 1)
    workers = replace(workers, n_threads=min(workers.n_threads, useful))
    # Threads that run out of folds then help with those that remain.
    inner = workers if size >= ENTRIES_FOR_EACH_FOLD_THREAD * 2 else workers.alone()
    pending, results = iter(folds), []
    while batch := list(islice(pending, FOLDS_A_THREAD * workers.n_threads)):
        results += workers.map(lambda fold: job(fold, inner), batch)
    return results
