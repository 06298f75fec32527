"""Pessimistic pruning with subtree raising, which sends the training rows down anew."""

from libc.math cimport INFINITY, pow, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove

from splitwood._tolerances cimport NEAR, NO_WEIGHT
from splitwood.data._matrix cimport ColumnView, Matrix, cell
from splitwood.trees._routing cimport EQUAL, FRACTIONAL, UNKNOWN, Split, branch_at, branch_for

import numpy as np

cdef enum:
    BATCH = 256
    MOST_TABULATED_LEVELS = 256
    ITEMS_BETWEEN_PAUSES = 5000000

cdef double MARGIN = 0.1  # The simpler choice wins unless it is worse by more than this.


# Mirrors `Pessimism` in pessimistic.py.
cdef struct Settings:
    double confidence
    double z
    bint raises
    bint as_c50
    bint reshares
    double min_leaf


cdef struct Item:
    double weight
    int32_t row
    int32_t y


# A node to be visited, with its rows.
cdef struct Task:
    int64_t node
    int64_t start
    int64_t stop
    int64_t top  # The items from here on are free once the task is taken up.
    int64_t is_dealt


def upper_errors(double n, double errors, double confidence, double z):
    cdef Settings settings = Settings(confidence, z, False, False, False, 0)
    return upper(n, errors, settings)


cdef double upper(double n, double errors, Settings settings) noexcept nogil:
    """The upper confidence limit of the errors among n rows."""
    cdef double none, f = errors + 0.5, z = settings.z
    if n <= NO_WEIGHT:
        return 0
    if z <= 0:
        return errors
    if errors < 1:
        none = n * (1 - pow(settings.confidence, 1 / n))
        return none + errors * (max(upper(n, 1, settings), 1) - none)
    if f >= n:
        return errors + max(n - errors, 0) * (0.67 if settings.as_c50 else 1)
    return n * (f + z * z / 2 + z * sqrt(f * (1 - f / n) + z * z / 4)) / (n + z * z)


# The common case of two branches and no spread rows, with its running totals in registers.
cdef inline void weigh_two(
    const Item* items, const int32_t* branch, Task task, int64_t* sizes, double* weights
) noexcept nogil:
    cdef Py_ssize_t i, n_right = 0
    cdef double left = 0, right = 0
    for i in range(task.start, task.stop):
        n_right += branch[i]
        left += items[i].weight * (1 - branch[i])
        right += items[i].weight * branch[i]
    sizes[0], sizes[1] = task.stop - task.start - n_right, n_right
    weights[0], weights[1] = left, right


cdef inline int deal_two(
    Item* items, const int32_t* branch, Task task, Py_ssize_t left, Py_ssize_t right
) noexcept nogil:
    cdef Py_ssize_t i, side
    for i in range(task.start, task.stop):
        side = branch[i]
        items[left + side * (right - left)] = items[i]
        left, right = left + 1 - side, right + side
    return 0


cdef bint look_up(
    const Split* split, const double* points, const int32_t* branches, const ColumnView* column,
    const Item* items, Py_ssize_t n, int32_t* taken,
) noexcept nogil:
    """Each item's branch by the split alone. Returns whether any is UNKNOWN."""
    cdef double[BATCH] values
    cdef int32_t[MOST_TABULATED_LEVELS + 1] by_level
    cdef double last = points[split.start + split.size - 1]
    cdef bint is_tabulated = split.test == EQUAL and last < min(n, MOST_TABULATED_LEVELS - 1)
    cdef Py_ssize_t i, size
    cdef int32_t signs = 0
    cdef ColumnView own = column[0]
    cdef Split primary = split[0]
    if is_tabulated:
        last += 1
        for i in range(<Py_ssize_t>last + 1):
            by_level[i] = UNKNOWN
        for i in range(split.start, split.start + split.size):
            by_level[<Py_ssize_t>points[i]] = branches[i]
    while n:
        size = min(BATCH, n)
        for i in range(size):  # This loop only loads, so that its cache misses overlap.
            values[i] = cell(&own, items[i].row)
        if is_tabulated:
            for i in range(size):
                taken[i] = by_level[<Py_ssize_t>(values[i] if values[i] < last else last)]
        else:
            for i in range(size):
                taken[i] = branch_for(&primary, points, branches, values[i])
        for i in range(size):
            signs |= taken[i]
        items, taken, n = items + size, taken + size, n - size
    return signs < 0


cdef class Pruner:
    """Afterwards, a node that still splits uses the split and the children of `source[node]`."""

    cdef readonly object source_array, splitting_array, stats_array, share_array
    cdef Settings settings
    cdef Matrix matrix
    cdef object pause
    cdef const Split[::1] splits
    cdef const double[::1] points, class_weight
    cdef const double[:, ::1] loss
    cdef const int32_t[::1] branches
    cdef const int64_t[::1] first_split, first_child
    cdef int64_t[::1] source, ends, n_items
    cdef unsigned char[::1] splitting
    cdef double[:, ::1] stats
    cdef double[::1] share, estimate, counts, trial_share, placed
    cdef int32_t[::1] branch_of
    cdef unsigned char[::1] item_bytes, task_bytes
    cdef Item* items
    cdef Task* tasks
    cdef Py_ssize_t n_tasks, handled

    def __init__(self, tree, matrix, class_weight, loss, settings, pause):
        self.splits, self.points = tree.splits.table, tree.splits.points
        self.branches, self.first_split = tree.splits.branches, tree.first_split
        self.first_child, self.matrix, self.pause = tree.first_child, matrix, pause
        self.class_weight, self.loss, self.settings = class_weight, loss, settings
        self.source = self.source_array = np.arange(len(tree))
        self.splitting = self.splitting_array = (~tree.is_leaf).view(np.uint8)
        self.stats = self.stats_array = np.array(tree.stats)
        self.share = self.share_array = np.array(tree.share)
        self.estimate, self.trial_share, self.placed = np.zeros((3, len(tree)))
        self.counts, self.ends = np.zeros(len(class_weight)), np.zeros(len(tree) + 1, np.int64)
        self.n_items = np.zeros(len(tree), np.int64)
        self.task_bytes = np.empty(2 * (len(tree) + 1) * sizeof(Task), np.uint8)
        self.tasks = <Task*>&self.task_bytes[0]

    def run(self, const int64_t[::1] rows, const double[::1] weight, const int32_t[::1] y):
        cdef Py_ssize_t i, n = rows.shape[0]
        cdef Task task
        self.item_bytes, self.branch_of = np.empty(0, np.uint8), np.empty(n, np.int32)
        self.make_room(4 * n)
        with nogil:
            for i in range(n):
                self.items[i] = Item(weight[rows[i]], rows[i], y[rows[i]])
            self.tasks[0], self.n_tasks = Task(0, 0, n, n, False), 1
            while self.n_tasks:
                task = self.tasks[self.n_tasks - 1]
                if task.is_dealt:
                    self.decide(task)
                    continue
                self.n_items[task.node] = task.stop - task.start
                if self.splitting[task.node]:
                    self.tasks[self.n_tasks - 1].is_dealt = True
                    self.deal(task, &self.share[0], True)
                else:
                    self.count(task, &self.stats[task.node, 0])
                    self.estimate[task.node] = self.as_leaf(&self.stats[task.node, 0])
                    self.n_tasks -= 1

    cdef int make_room(self, Py_ssize_t n_items) except -1:
        grown = np.empty(n_items * sizeof(Item) + 1, np.uint8)
        grown[:len(self.item_bytes)] = np.asarray(self.item_bytes)
        self.item_bytes = grown
        self.items = <Item*>&self.item_bytes[0]
        return 0

    cdef inline const Split* split_of(self, Py_ssize_t node) noexcept nogil:
        return &self.splits[self.first_split[self.source[node]]]

    cdef void count(self, Task task, double* counts) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.class_weight.shape[0]):
            counts[i] = 0
        for i in range(task.start, task.stop):
            counts[self.items[i].y] += self.items[i].weight

    cdef double weigh(self, const double* counts) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(self.class_weight.shape[0]):
            total += counts[j] * self.class_weight[j]
        return total

    cdef double errors(self, const double* counts) noexcept nogil:
        """Of the commonest class or, given a matrix of losses, the cheapest."""
        cdef Py_ssize_t j, actual, label = 0
        cdef double cost, least = INFINITY
        for j in range(self.class_weight.shape[0]):
            cost = 0 if self.loss.shape[0] else -counts[j] * self.class_weight[j]
            for actual in range(self.loss.shape[0]):
                cost += counts[actual] * self.class_weight[actual] * self.loss[actual, j]
            if cost * (1 + NEAR) < least:
                least, label = cost, j
        return max(self.weigh(counts) - counts[label] * self.class_weight[label], 0)

    cdef inline double as_leaf(self, const double* counts) noexcept nogil:
        return upper(self.weigh(counts), self.errors(counts), self.settings)

    cdef int deal(self, Task task, double* shares, bint find_shares) except -1 nogil:
        """Copy the task's items to its node's children, and queue those."""
        cdef const Split* split = self.split_of(task.node)
        cdef Py_ssize_t source = self.source[task.node], first = self.first_child[source]
        cdef Py_ssize_t i, b, count, n_fractional = 0, top = task.top, n_branches = split.n_branches
        cdef Py_ssize_t n_splits = self.first_split[source + 1] - self.first_split[source]
        cdef double* share = shares + first
        cdef int64_t* ends = &self.ends[0]
        cdef double* placed = &self.placed[0]
        cdef double total = 0
        if task.stop - task.start >= self.branch_of.shape[0]:  # Spread rows come in parts.
            with gil:
                self.branch_of = np.empty(2 * (task.stop - task.start), np.int32)
        cdef int32_t* branch_of = &self.branch_of[0] - task.start
        cdef const double* points = &self.points[0]
        cdef const int32_t* branches = &self.branches[0]
        cdef const ColumnView* columns = self.matrix.columns
        cdef Item* items = self.items
        cdef Item item
        for b in range(n_branches):
            placed[b] = ends[b] = 0
        if look_up(
            split, points, branches, columns + split.input, items + task.start,
            task.stop - task.start, branch_of + task.start,
        ):
            for i in range(task.start, task.stop):
                if branch_of[i] == UNKNOWN:
                    b = branch_at(split, n_splits, points, branches, columns, items[i].row)
                    branch_of[i] = b
                    n_fractional += b == FRACTIONAL
        cdef bint in_two = n_branches == 2 and not n_fractional
        if in_two:
            weigh_two(items, branch_of, task, ends, placed)
        for i in range(task.start, task.start if in_two else task.stop):
            if branch_of[i] != FRACTIONAL:
                ends[branch_of[i]] += 1
                placed[branch_of[i]] += items[i].weight
        for b in range(n_branches):
            total += placed[b]
        for b in range(n_branches):
            if find_shares:
                share[b] = placed[b] / total if total else 1.0 / n_branches
            count = ends[b] + (n_fractional if share[b] > 0 else 0)
            self.tasks[self.n_tasks + b] = Task(first + b, top, top + count, 0, False)
            ends[b] = top
            top += count
        for b in range(n_branches):
            self.tasks[self.n_tasks + b].top = top
        self.n_tasks += n_branches

        self.handled += top - task.top
        if top * <Py_ssize_t>sizeof(Item) >= self.item_bytes.shape[0]:
            with gil:
                self.make_room(2 * top)
        if self.handled > ITEMS_BETWEEN_PAUSES:
            self.handled = 0
            with gil:
                self.pause()
        items = self.items
        if in_two:
            return deal_two(items, branch_of, task, ends[0], ends[1])
        for i in range(task.start, task.stop):
            item, b = items[i], branch_of[i]
            if b != FRACTIONAL:
                items[ends[b]] = item
                ends[b] += 1
                continue
            for b in range(n_branches):
                if share[b] > 0:
                    items[ends[b]] = Item(item.weight * share[b], item.row, item.y)
                    ends[b] += 1
        return 0

    cdef int decide(self, Task task) except -1 nogil:
        """With its children pruned, keep the node's split, drop it, or raise a child's."""
        cdef Py_ssize_t j, b, first = self.first_child[self.source[task.node]]
        for j in range(self.stats.shape[1]):
            self.stats[task.node, j] = 0
            for b in range(self.split_of(task.node).n_branches):
                self.stats[task.node, j] += self.stats[first + b, j]
        cdef double leaf = self.as_leaf(&self.stats[task.node, 0]), kept = self.as_split(task.node)
        cdef double raised = INFINITY, slack = MARGIN + NO_WEIGHT
        cdef Py_ssize_t child = self.child_to_raise(task.node) if self.settings.raises else -1
        if child >= 0 and self.splitting[child]:
            raised = self.if_raised(child, task, kept + slack)
        if leaf <= kept + slack and leaf <= raised + slack:
            self.splitting[task.node], kept = False, leaf
        elif raised <= kept + slack:
            self.source[task.node] = self.source[child]
            self.tasks[self.n_tasks - 1].is_dealt = False
            return 0
        self.estimate[task.node] = kept
        self.n_tasks -= 1
        return 0

    cdef double as_split(self, Py_ssize_t node) noexcept nogil:
        """C5.0 takes the branches below the leaf size as one leaf that has all their errors."""
        cdef Py_ssize_t child, first = self.first_child[self.source[node]]
        cdef double total = 0, pooled = 0, pooled_errors = 0, size
        for child in range(first, first + self.split_of(node).n_branches):
            size = self.weigh(&self.stats[child, 0])
            if self.settings.as_c50 and size < self.settings.min_leaf * (1 - NEAR):
                pooled += size
                pooled_errors += self.errors(&self.stats[child, 0])
            else:
                total += self.estimate[child]
        return total + upper(pooled, pooled_errors, self.settings)

    cdef Py_ssize_t child_to_raise(self, Py_ssize_t node) noexcept nogil:
        """The heaviest, the last of equals. C5.0 wants one that splits, though not on the same
        number again, and that has a tenth of the weight."""
        cdef const Split* split = self.split_of(node)
        cdef Py_ssize_t child, best = -1, first = self.first_child[self.source[node]]
        cdef double size, most = 0.1 * self.weigh(&self.stats[node, 0]) * self.settings.as_c50
        for child in range(first, first + split.n_branches):
            if self.settings.as_c50 and (
                not self.splitting[child]
                or split.test != EQUAL and self.split_of(child).input == split.input
            ):
                continue
            size = self.weigh(&self.stats[child, 0])
            if size > most - NO_WEIGHT:
                best, most = child, size
        return best

    cdef double if_raised(self, Py_ssize_t child, Task task, double limit) except -1 nogil:
        """The estimate for the child's subtree on all the task's rows; it stops past `limit`.

        J48 sends them all down, so that the shares of spread rows change. Otherwise it is enough
        to add the rows of the child's siblings to those that are there. More rows never lower an
        estimate, so the nodes still waiting for theirs will add at least what they have now.
        """
        cdef Py_ssize_t j, first, floor = self.n_tasks
        cdef bint adds = not self.settings.reshares
        cdef bint only_rises = adds and not self.loss.shape[0]
        cdef double total = 0, waiting = self.estimate[child]
        self.tasks[floor] = self.siblings_rows(child, task) if adds else task
        self.tasks[floor].node, self.n_tasks = child, floor + 1
        while self.n_tasks > floor:
            if total + waiting * only_rises > limit:
                total = INFINITY
                break
            self.n_tasks -= 1
            task, first = self.tasks[self.n_tasks], self.n_tasks
            waiting -= self.estimate[task.node]
            if adds and task.start == task.stop:
                total += self.estimate[task.node]
            elif self.splitting[task.node]:
                self.deal(task, &self.share[0] if adds else &self.trial_share[0], not adds)
                for j in range(first, self.n_tasks):
                    waiting += self.estimate[self.tasks[j].node]
            else:
                self.count(task, &self.counts[0])
                for j in range(self.counts.shape[0] if adds else 0):
                    self.counts[j] += self.stats[task.node, j]
                total += self.as_leaf(&self.counts[0])
        self.n_tasks = floor
        return total

    cdef Task siblings_rows(self, Py_ssize_t child, Task task) noexcept nogil:
        """The children's items still lie end to end from `task.top`; close up over the child's."""
        cdef Py_ssize_t first = self.first_child[self.source[task.node]]
        cdef Py_ssize_t other, before = 0, after = 0
        for other in range(first, first + self.split_of(task.node).n_branches):
            before += self.n_items[other] * (other < child)
            after += self.n_items[other] * (other > child)
        cdef Item* gap = self.items + task.top + before
        memmove(gap, gap + self.n_items[child], after * sizeof(Item))
        return Task(child, task.top, task.top + before + after, task.top + before + after, False)
