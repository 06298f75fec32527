"""Small passes over nodes and scores that NumPy would make slowly."""

from libc.math cimport floor
from libc.stdint cimport int32_t, int64_t

from splitwood._tolerances cimport NEAR, ROUNDING

import numpy as np


def shrunk_shares(
    const int32_t[::1] parent, const double[:, ::1] counts, const double[::1] class_weight,
    double like_parent, double like_root,
):
    """Each node's shares of the classes, as if it had so many more rows like those two."""
    values = np.empty((counts.shape[0], counts.shape[1]))
    cdef double[:, ::1] value = values
    cdef Py_ssize_t node, j
    cdef double total
    with nogil:
        for node in range(parent.shape[0]):
            total = 0
            for j in range(value.shape[1]):
                value[node, j] = counts[node, j] * class_weight[j]
                if node:
                    value[node, j] += like_parent * value[parent[node], j] + like_root * value[0, j]
                total += value[node, j]
            for j in range(value.shape[1]):
                value[node, j] /= total
    return values


def squared_error_of_leaves(
    const unsigned char[::1] is_leaf, const double[:, ::1] counts, const double[::1] class_weight,
    const double[::1] weight, const double[:, ::1] value,
):
    """Of the probabilities, summed over the classes and the rows."""
    cdef Py_ssize_t node, j
    cdef double loss = 0, p
    with nogil:
        for node in range(is_leaf.shape[0]):
            for j in range(value.shape[1] if is_leaf[node] else 0):
                p = value[node, j]
                loss += weight[node] * p * p + counts[node, j] * class_weight[j] * (1 - 2 * p)
    return loss


def sums_of_losses(const double[:, :] counts, const double[:, :] loss, const double[:] factor):
    """By node, of its rows' losses and of their squares. The last class has no `factor`."""
    sums = np.zeros((counts.shape[0], 2))
    cdef double[:, ::1] out = sums
    cdef Py_ssize_t node, j
    cdef double own
    for node in range(counts.shape[0]):
        for j in range(counts.shape[1]):
            own = loss[node, j] * (factor[j] if j < factor.shape[0] else 1)
            out[node, 0] += counts[node, j] * own
            out[node, 1] += counts[node, j] * own * own
    return sums


def first_least(const double[:, :] values, double tie):
    """For each row, the first column that is within `tie` of the least."""
    choices = np.empty(values.shape[0], np.int64)
    cdef int64_t[::1] choice = choices
    cdef Py_ssize_t i, j, first
    cdef double least
    with nogil:
        for i in range(values.shape[0]):
            least, first = values[i, 0], 0
            for j in range(1, values.shape[1]):
                least = min(least, values[i, j])
            for j in range(values.shape[1] - 1, -1, -1):
                first = j if values[i, j] <= least + tie else first
            choice[i] = first
    return choices


def kaplan_meier(
    const int32_t[::1] parent, const int64_t[::1] leaf, const double[::1] time,
    const double[::1] weight, const double[::1] event, const double[::1] total,
    const double[::1] band, const int64_t[::1] start, double[:, ::1] steps,
):
    """Each node's curve, from rows in order of time with events first. Returns the curves' sizes.

    `steps` gets pairs of a time and the survival from then on. A step makes way for the next unless
    it enters a new `band` of survival or passes the median. The last pair is the end of follow-up.
    """
    cdef Py_ssize_t i, node, at
    sizes = np.zeros(parent.shape[0], np.int64)
    cdef int64_t[::1] size = sizes
    cdef double[::1] at_risk = np.array(total), alive = np.ones(parent.shape[0])
    cdef double[::1] last = np.zeros(parent.shape[0])
    cdef double before
    cdef bint is_last
    with nogil:
        for i in range(leaf.shape[0]):
            node = leaf[i]
            while node >= 0:
                if event[i]:
                    at = start[node] + size[node] - 1
                    before = steps[at - 1, 1] if size[node] > 1 else 1
                    if not size[node] or steps[at, 0] != time[i] and (
                        floor((1 - alive[node]) / band[node]) > floor((1 - before) / band[node])
                        or alive[node] <= 0.5 + NEAR < before
                    ):
                        size[node], at = size[node] + 1, at + 1
                    is_last = at_risk[node] - weight[i] <= ROUNDING * total[node]
                    alive[node] *= 0 if is_last else 1 - weight[i] / at_risk[node]
                    steps[at, 0], steps[at, 1] = time[i], alive[node]
                at_risk[node] -= weight[i]
                last[node] = time[i]
                node = parent[node]
        for node in range(parent.shape[0]):
            at = start[node] + size[node]
            steps[at, 0], steps[at, 1] = last[node], alive[node]
            size[node] += 1
    return sizes


def outlasting(
    const double[::1] key, const int64_t[::1] rank, const double[::1] weight, Py_ssize_t n_ranks
):
    """For each of the rows, which are in order of `key`: the weight of those with a greater key and
    a lower rank, in which equal ranks count half. Sums are kept in a Fenwick tree."""
    found = np.zeros(key.shape[0])
    cdef double[::1] out = found, sums = np.zeros(n_ranks + 1), own = np.zeros(n_ranks)
    cdef Py_ssize_t i, j, added = key.shape[0]
    with nogil:
        for i in range(key.shape[0] - 1, -1, -1):
            while key[added - 1] > key[i]:
                added -= 1
                own[rank[added]] += weight[added]
                j = rank[added] + 1
                while j <= n_ranks:
                    sums[j] += weight[added]
                    j += j & -j
            out[i], j = own[rank[i]] / 2, rank[i]
            while j:
                out[i] += sums[j]
                j -= j & -j
    return found
