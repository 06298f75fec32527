"""Passes over a tree's nodes and splits. Parents come before their children."""

from libc.stdint cimport int32_t

from splitwood.trees._routing cimport Split, splits_in

import numpy as np


def sum_up(const int32_t[::1] parent, double[:, ::1] values):
    cdef Py_ssize_t node, j
    with nogil:
        for node in range(parent.shape[0] - 1, 0, -1):
            for j in range(values.shape[1]):
                values[parent[node], j] += values[node, j]


def sum_down(const int32_t[::1] parent, double[::1] values):
    cdef Py_ssize_t node
    with nogil:
        for node in range(1, parent.shape[0]):
            values[node] += values[parent[node]]


def take_splits(table, const double[::1] points, const int32_t[::1] branches, which):
    """The table, points and branches of the splits at these places."""
    taken = table.take(which)
    cdef Split* splits = splits_in(taken)
    cdef Py_ssize_t s, p, n_parts = 0
    for s in range(<Py_ssize_t>len(taken)):
        n_parts += splits[s].size
    point_array, branch_array = np.empty(n_parts), np.empty(n_parts, np.int32)
    cdef double[::1] own_points = point_array
    cdef int32_t[::1] own_branches = branch_array
    n_parts = 0
    for s in range(<Py_ssize_t>len(taken)):
        for p in range(splits[s].size):
            own_points[n_parts + p] = points[splits[s].start + p]
            own_branches[n_parts + p] = branches[splits[s].start + p]
        splits[s].start = n_parts
        n_parts += splits[s].size
    return taken, point_array, branch_array
