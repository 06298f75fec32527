"""Exact path-dependent Shapley values of a tree, in time linear in its nodes.

On the path to a leaf, let z be the share of the training rows that an input's tests let through,
and o the part of this row that they let through. The leaf adds to that input's Shapley value

    value * (o - z) * the integral from 0 to 1 of the product, over the other inputs, of f(t),

where f(t) = z + (o - z) t. The integrand is a polynomial, so Gaussian quadrature is exact. One pass
down the tree makes the products at its points, and one pass up sums them over the leaves. Each
pass takes a block of rows, in loops without branches that the compiler can vectorise.
"""

from libc.stdint cimport int32_t, int64_t

from splitwood._tolerances cimport TINY
from splitwood.data._matrix cimport ColumnView, Matrix, cell
from splitwood.trees._routing cimport FRACTIONAL, Split, branch_at

import numpy as np

cdef enum:
    BLOCK = 16  # Rows. They are the last axis of all working arrays.


cdef class Shapley:
    cdef const Split[::1] splits
    cdef const double[::1] points, share
    cdef const int32_t[::1] branches
    cdef const int64_t[::1] first_split, first_child, inner, player
    cdef const double[:, ::1] value
    # By node, for the input that its parent tests: z, and the nearest node above that also
    # follows a test of that input, or else the root.
    cdef double[::1] zero
    cdef int64_t[::1] earlier
    cdef double[::1] t, quadrature
    cdef Py_ssize_t n_players

    def __cinit__(self, tree, const double[::1] cover, value, player, Py_ssize_t n_players):
        """`cover` is each node's share of its parent, and `player` each input's output column."""
        self.splits, self.points = tree.splits.table, tree.splits.points
        self.branches, self.share = tree.splits.branches, tree.share
        self.first_split, self.first_child = tree.first_split, tree.first_child
        self.inner, self.value = np.flatnonzero(~tree.is_leaf), value
        self.player, self.n_players = player, n_players
        self.zero, self.earlier = np.ones(len(tree)), np.zeros(len(tree), np.int64)
        cdef const int32_t[::1] parent = tree.parent
        cdef int64_t[::1] n_inputs = np.zeros(len(tree), np.int64)
        cdef Py_ssize_t node, above
        for node in range(1, parent.shape[0]):
            above = parent[node]
            while above and self.input_at(parent[above]) != self.input_at(parent[node]):
                above = parent[above]
            self.earlier[node], self.zero[node] = above, self.zero[above] * cover[node]
            n_inputs[node] = n_inputs[parent[node]] + (above == 0)
        t, weights = np.polynomial.legendre.leggauss(max((np.max(n_inputs) + 1) // 2, 1))
        self.t, self.quadrature = (t + 1) / 2, weights / 2

    cdef inline int32_t input_at(self, Py_ssize_t node) noexcept nogil:
        return self.splits[self.first_split[node]].input

    cdef inline void route(
        self, const ColumnView* columns, const int64_t* rows, Py_ssize_t n_rows, Py_ssize_t node,
        double* part,
    ) noexcept nogil:
        """The part of each row that goes down each branch."""
        cdef const Split* split = &self.splits[self.first_split[node]]
        cdef const double* share = &self.share[self.first_child[node]]
        cdef const double* points = &self.points[0]
        cdef const int32_t* branches = &self.branches[0]
        cdef Py_ssize_t n_splits = self.first_split[node + 1] - self.first_split[node], b, r, branch
        cdef double x, cut = points[split.start]
        for r in range(split.n_branches * BLOCK):
            part[r] = 0
        for r in range(n_rows):
            x = cell(columns + split.input, rows[r])
            if split.lower < split.upper and split.lower < x < split.upper:
                x = (cut - x) / (cut - split.lower if x <= cut else split.upper - cut)
                part[r], part[BLOCK + r] = 0.5 + 0.5 * x, 0.5 - 0.5 * x
                continue
            branch = branch_at(split, n_splits, points, branches, columns, rows[r])
            if branch != FRACTIONAL:
                part[branch * BLOCK + r] = 1
                continue
            for b in range(split.n_branches):
                part[b * BLOCK + r] = share[b]

    def explain(self, Matrix matrix, const int64_t[::1] rows, const int64_t[::1] column):
        """For each player and row, the Shapley value of the row's `column` of the predictions; and
        the node at which the player's test raised it most, or zero."""
        cdef Py_ssize_t n_rows = rows.shape[0], n_nodes = self.zero.shape[0]
        values = np.zeros((self.n_players, n_rows))
        nodes = np.zeros((self.n_players, n_rows), np.int32)
        cdef double[:, ::1] out = values, most = np.zeros((self.n_players + 1, BLOCK))
        cdef int32_t[:, ::1] strongest = nodes
        cdef double[::1] one = np.ones(n_nodes * BLOCK)
        # By node and point: the product of f, later summed over the leaves below; and 1 / f.
        cdef double[::1] product = np.ones(n_nodes * self.t.shape[0] * BLOCK)
        cdef double[::1] inverse = np.ones(n_nodes * self.t.shape[0] * BLOCK)
        cdef double[BLOCK] rise
        cdef Py_ssize_t start = 0, n, k, p, r, node
        cdef bint is_most
        with nogil:
            while start < n_rows:
                n = min(BLOCK, n_rows - start)
                for k in range(self.t.shape[0] * BLOCK):
                    product[k] = 1
                for k in range(self.inner.shape[0]):
                    node = self.inner[k]
                    p = self.first_child[node] * BLOCK
                    self.route(matrix.columns, &rows[start], n, node, &one[p])
                    self.down(node, &one[0], &product[0], &inverse[0])
                most[:] = 0
                for k in range(self.inner.shape[0] - 1, -1, -1):
                    node = self.inner[k]
                    self.up(node, &column[start], n, &one[0], &product[0], &inverse[0], rise)
                    p = self.player[self.input_at(node)]
                    for r in range(n):
                        out[p, start + r] += rise[r]
                        is_most = rise[r] > most[p, r]
                        strongest[p, start + r] += is_most * (node - strongest[p, start + r])
                        most[p, r] = max(most[p, r], rise[r])
                start += n
        return values, nodes

    cdef inline void down(
        self, Py_ssize_t node, double* one, double* product, double* inverse
    ) noexcept nogil:
        """`one` comes with the children's parts of the rows, and leaves with their o."""
        cdef Py_ssize_t n = self.t.shape[0], first = self.first_child[node], child, q, r
        cdef Py_ssize_t earlier = self.earlier[first], own, above, before
        cdef double z, t
        cdef double[BLOCK] f
        for child in range(first, first + self.splits[self.first_split[node]].n_branches):
            z = self.zero[child]
            for r in range(BLOCK):
                one[child * BLOCK + r] *= one[earlier * BLOCK + r]
            for q in range(n):
                own, above = (child * n + q) * BLOCK, (node * n + q) * BLOCK
                t, before = self.t[q], (earlier * n + q) * BLOCK
                for r in range(BLOCK):
                    f[r] = z + (one[child * BLOCK + r] - z) * t
                for r in range(BLOCK):
                    product[own + r] = product[above + r] * inverse[before + r] * f[r]
                for r in range(BLOCK):
                    # If f is zero then the product is too, so any value will do here.
                    inverse[own + r] = 1 / max(f[r], TINY)

    cdef inline void up(
        self, Py_ssize_t node, const int64_t* column, Py_ssize_t n_rows, const double* one,
        double* product, const double* inverse, double* rise,
    ) noexcept nogil:
        """What this test adds to its input's value, beyond the tests of that input above it."""
        cdef Py_ssize_t n = self.t.shape[0], first = self.first_child[node], child, q, r
        cdef Py_ssize_t earlier = self.earlier[first], own, above, before
        cdef double z, z_before = self.zero[earlier], weight
        cdef double[BLOCK] scale, below, total
        for r in range(n * BLOCK):
            product[node * n * BLOCK + r] = 0
        for r in range(BLOCK):
            total[r] = 0
        for child in range(first, first + self.splits[self.first_split[node]].n_branches):
            z = self.zero[child]
            for r in range(BLOCK):
                scale[r] = 1
            if self.first_split[child] == self.first_split[child + 1]:
                for r in range(n_rows):
                    scale[r] = self.value[child, column[r]]
            for q in range(n):
                own, above = (child * n + q) * BLOCK, (node * n + q) * BLOCK
                weight, before = self.quadrature[q], (earlier * n + q) * BLOCK
                for r in range(BLOCK):
                    below[r] = scale[r] * product[own + r]
                    total[r] += weight * below[r] * (
                        (one[child * BLOCK + r] - z) * inverse[own + r]
                        - (one[earlier * BLOCK + r] - z_before) * inverse[before + r]
                    )
                for r in range(BLOCK):
                    product[above + r] += below[r]
        for r in range(BLOCK):
            rise[r] = total[r]
