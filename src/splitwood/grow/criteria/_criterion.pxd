"""Every criterion is a sum over branches, so that a search can change one branch at a time.

A branch's proxy is minus its total impurity, without the terms that are the same for every split of
the node. The gain of a split is the proxy of its branches less that of the node.
"""

from libc.math cimport INFINITY, fabs, log2

from splitwood._tolerances cimport SHORTFALL_TIE
from splitwood.grow._state cimport Best, State, shortfall_of
from splitwood.grow.rows._lists cimport Entry

cdef enum:
    N_TABULATED = 16384


cdef struct Sum:
    double proxy
    double sizes  # Of n log2 n over the branches, for the gain ratio.
    double shortfall  # Of weight, below the leaf size.


cdef class Criterion:
    cdef readonly bint is_concave  # Parting rows never lowers the sum of their proxies.
    cdef readonly bint has_entropy  # Its candidates say how even their branches are.

    cdef void load(self, State* state, const double[:, ::1] stats, Py_ssize_t node) noexcept nogil
    cdef void leave_out_missing(self, State* state) noexcept nogil
    cdef bint prepare(self, State* state, Py_ssize_t n_classes) noexcept nogil
    cdef double proxy(self, const State* state, const double* stats) noexcept nogil
    cdef double score(self, State* state, const double* left, double bar) noexcept nogil
    cdef bint may_hold(
        self, const State* state, const double* low, const double* high, double bar
    ) noexcept nogil
    cdef void try_cuts(
        self, State* state, const Entry* entries, Py_ssize_t start, Py_ssize_t stop, Best* best
    ) noexcept nogil
    cdef double nat(self, const State* state, double gain) noexcept nogil
    cdef double log_p(self, const State* state, const double* a, const double* b) noexcept nogil


cdef double tabulated[N_TABULATED]

cdef bint settle_classes(State* state, double impurity) noexcept nogil
cdef void weigh_cuts_of_order(State* state, Py_ssize_t n_classes) noexcept nogil


cdef inline double xlogx(double x) noexcept nogil:
    x = (x + fabs(x)) / 2  # At least 0, without branching: empty classes are unpredictable.
    if x < N_TABULATED and <int>x == x:
        return tabulated[<int>x]
    return x * log2(x)


cdef inline double weighted_count(const State* state, const double* stats) noexcept nogil:
    cdef double weighted_n = 0
    cdef Py_ssize_t j
    if not state.has_priors:
        return stats[0]
    for j in range(1, state.width):
        weighted_n += state.class_weight[j] * stats[j]
    return weighted_n


cdef inline double proxy_of(const State* state, const double* stats) noexcept nogil:
    return (<Criterion>state.criterion).proxy(state, stats) if stats[0] > 0 else 0


cdef inline Sum sum_of(const State* state, const double* stats) noexcept nogil:
    return Sum(
        proxy_of(state, stats),
        xlogx(weighted_count(state, stats)) if state.settings.by_ratio else 0,
        shortfall_of(state, stats),
    )


cdef inline Sum plus(Sum a, Sum b) noexcept nogil:
    return Sum(a.proxy + b.proxy, a.sizes + b.sizes, a.shortfall + b.shortfall)


cdef inline Sum minus(Sum a, Sum b) noexcept nogil:
    return Sum(a.proxy - b.proxy, a.sizes - b.sizes, a.shortfall - b.shortfall)


cdef inline double score_of(const State* state, Sum branches) noexcept nogil:
    """What the search maximises: the gain, or its ratio to the entropy of the split."""
    cdef double gain = branches.proxy - state.proxy, entropy
    if not state.settings.by_ratio:
        return gain
    entropy = xlogx(state.weighted_n) - branches.sizes
    return gain / entropy if entropy > 0 else -INFINITY


cdef inline bint is_admissible(const State* state, Sum branches) noexcept nogil:
    return branches.shortfall <= SHORTFALL_TIE * state.min_leaf


cdef inline bint is_better(const State* state, Sum a, Sum b) noexcept nogil:
    """Compare by shortfall from the leaf size first, then by score."""
    if fabs(a.shortfall - b.shortfall) > SHORTFALL_TIE * state.min_leaf:
        return a.shortfall < b.shortfall
    return score_of(state, a) > score_of(state, b) + state.tolerance
