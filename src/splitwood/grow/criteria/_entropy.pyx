"""Entropy, in bits."""

from libc.math cimport M_LN2, fabs, log2

from splitwood._tolerances cimport ROUNDING
from splitwood.grow._state cimport Best, Side, State
from splitwood.grow.criteria._criterion cimport (
    N_TABULATED, Criterion, proxy_of, settle_classes, tabulated, weigh_cuts_of_order,
    weighted_count, xlogx,
)
from splitwood.grow.criteria._loops cimport (
    as_side, corners_hold, try_each, try_two_sums, under_priors,
)
from splitwood.grow.rows._lists cimport Entry


cdef class InBits(Criterion):
    def __init__(self):
        self.has_entropy = True

    cdef double nat(self, const State* state, double gain) noexcept nogil:
        return state.weighted_n / state.total[0] / M_LN2


cdef class Entropy(InBits):
    cdef bint prepare(self, State* state, Py_ssize_t n_classes) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(1, state.width):
            state.coefficient[j] = xlogx(state.class_weight[j])
        state.proxy = proxy_of(state, state.total)
        if state.width > 3 and is_tabulated(state):
            state.fewest_for_strides = 512 * state.width
        cdef bint is_mixed = settle_classes(state, -state.proxy)
        state.factor = state.weighted_n / (M_LN2 * state.mean * (1 - state.mean))
        return is_mixed

    cdef double proxy(self, const State* state, const double* stats) noexcept nogil:
        cdef double proxy = 0
        cdef Py_ssize_t j
        for j in range(1, state.width):
            proxy += class_term(state, j, stats[j])
        return proxy - xlogx(weighted_count(state, stats))

    cdef double score(self, State* state, const double* left, double bar) noexcept nogil:
        if not is_two(state):
            return Criterion.score(self, state, left, bar)
        if is_tabulated(state):
            return of_two_counts(state, as_side(left), bar)
        return of_two(state, as_side(left), bar)

    cdef bint may_hold(
        self, const State* state, const double* low, const double* high, double bar
    ) noexcept nogil:
        """Entropy has a convex term for each class, and a concave one that lies below its tangent.
        """
        if is_two(state) and is_tabulated(state):
            return corners_hold(state, low, high, bar, of_two_counts)
        if is_two(state):
            return corners_hold(state, low, high, bar, of_two)
        cdef double n = state.weighted_n, size = weighted_count(state, low)
        cdef double least = min(size, n - weighted_count(state, high))
        if least <= ROUNDING * n:
            return True
        if state.settings.by_ratio:
            bar *= xlogx(n) - xlogx(least) - xlogx(n - least)
        cdef double slope = log2((n - size) / size), term, rise
        cdef double bound = -xlogx(size) - xlogx(n - size) - state.proxy
        cdef Py_ssize_t j
        for j in range(1, state.width):
            term, rise = both_sides(state, j, low[j]), state.class_weight[j] * (high[j] - low[j])
            bound += max(term, both_sides(state, j, high[j]) + slope * rise) if rise > 0 else term
        return bound > bar

    cdef void try_cuts(
        self, State* state, const Entry* entries, Py_ssize_t start, Py_ssize_t stop, Best* best
    ) noexcept nogil:
        if is_two(state) and is_tabulated(state):
            try_two_sums(state, entries, start, stop, best, 0, of_two_counts)
        elif is_two(state):
            try_two_sums(state, entries, start, stop, best, 0, of_two)
        elif is_tabulated(state):
            try_each(state, entries, start, stop, best, of_many_counts)
        elif state.settings.by_ratio:
            Criterion.try_cuts(self, state, entries, start, stop, best)
        else:
            try_each(state, entries, start, stop, best, of_many)


cdef class OrderedEntropy(InBits):
    """The mean over the ways to cut the order in two."""

    cdef bint prepare(self, State* state, Py_ssize_t n_classes) noexcept nogil:
        weigh_cuts_of_order(state, n_classes)
        state.proxy = proxy_of(state, state.total)
        cdef bint is_mixed = settle_classes(state, -state.proxy)
        state.shared.n_classes = min(state.shared.n_classes, 2)  # One degree of freedom.
        return is_mixed

    cdef double proxy(self, const State* state, const double* stats) noexcept nogil:
        cdef double below = 0, proxy = 0, size = weighted_count(state, stats), whole = xlogx(size)
        cdef Py_ssize_t j
        for j in range(1, state.width - 1):
            below += state.class_weight[j] * stats[j]
            proxy += state.coefficient[j] * (xlogx(below) + xlogx(size - below) - whole)
        return proxy

    cdef bint may_hold(
        self, const State* state, const double* low, const double* high, double bar
    ) noexcept nogil:
        """Each cut of the order makes two classes, whose gain is largest at a corner."""
        cdef double first = weighted_count(state, low), last = weighted_count(state, high)
        cdef double a = 0, b = 0, ones = 0, bound = 0
        cdef Py_ssize_t j
        for j in range(1, state.width - 1):
            a, b = a + state.class_weight[j] * low[j], b + state.class_weight[j] * high[j]
            ones += state.class_weight[j] * state.total[j]
            bound += state.coefficient[j] * max(
                two_sides(state, ones, first, a), two_sides(state, ones, first + b - a, b),
                two_sides(state, ones, last, b), two_sides(state, ones, last - b + a, a),
            )
        return state.settings.by_ratio or bound - state.proxy > bar


cdef inline bint is_two(const State* state) noexcept nogil:
    return state.width == 3 and not state.settings.by_ratio


cdef inline bint is_tabulated(const State* state) noexcept nogil:
    """Whether every count is a whole number in the table."""
    return state.weight == NULL and state.total[0] < N_TABULATED and not (
        state.has_priors or state.settings.by_ratio
    )


cdef inline double class_term(const State* state, Py_ssize_t j, double count) noexcept nogil:
    """x log2 x of a count under the priors, in a form that looks a whole count up."""
    return state.class_weight[j] * xlogx(count) + state.coefficient[j] * count


cdef inline double both_sides(const State* state, Py_ssize_t j, double left) noexcept nogil:
    return class_term(state, j, left) + class_term(state, j, state.total[j] - left)


cdef inline double two_sides(
    const State* state, double all_ones, double size, double ones
) noexcept nogil:
    """The proxy of a cut of two classes."""
    cdef double rest = state.weighted_n - size
    return (
        xlogx(ones) + xlogx(size - ones) - xlogx(size)
        + xlogx(all_ones - ones) + xlogx(rest - all_ones + ones) - xlogx(rest)
    )


cdef inline double of_two_counts(const State* state, Side left, double bar) noexcept nogil:
    """The gain itself is as cheap as any bound."""
    cdef int size = <int>left.size, ones = <int>left.second
    cdef int rest = <int>state.total[0] - size, other_ones = <int>state.total[2] - ones
    return (
        (tabulated[ones] + tabulated[size - ones] - tabulated[size])
        + (tabulated[other_ones] + tabulated[rest - other_ones] - tabulated[rest])
        - state.proxy
    )


cdef inline double of_two(const State* state, Side left, double bar) noexcept nogil:
    """Two bounds spare most cuts their six logarithms. The first is chi-square. By the second, a
    cell with d more rows than the e expected adds at most d^2 / 2e nats, and one with d fewer at
    most d^2 / (2e - d)."""
    left = under_priors(state, left)
    cdef double d = left.second - left.size * state.mean, rest = state.weighted_n - left.size
    if d * d * state.factor <= bar * left.size * rest:
        return bar
    if min(left.size, rest) <= ROUNDING * state.weighted_n:
        return 0
    cdef double over = state.mean if d > 0 else 1 - state.mean, under = 1 - over
    cdef double a = 2 * left.size * over, b = 2 * rest * under
    cdef double c = 2 * left.size * under - fabs(d), e = 2 * rest * over - fabs(d)
    cdef double most = d * d * ((a + b) / (a * b) + (c + e) / (c * e)) / M_LN2
    if 0 <= most <= bar:
        return most
    cdef double all_ones = state.class_weight[2] * state.total[2]
    return two_sides(state, all_ones, left.size, left.second) - state.proxy


cdef inline double of_many(
    State* state, const double* left, Py_ssize_t moved, double* sums, double bar
) noexcept nogil:
    """Keeps up the sum of the classes' terms, and the left's weight, so a row costs the same
    however many classes there are. `running` has the counts that they were last made of."""
    cdef Py_ssize_t j
    if moved:
        j = moved
        sums[0] += both_sides(state, j, left[j]) - both_sides(state, j, state.running[j])
        sums[1] += state.class_weight[j] * (left[j] - state.running[j])
        state.running[j] = left[j]
    else:
        sums[0], sums[1] = -state.proxy, weighted_count(state, left)
        for j in range(1, state.width):
            sums[0], state.running[j] = sums[0] + both_sides(state, j, left[j]), left[j]
    return sums[0] - xlogx(sums[1]) - xlogx(state.weighted_n - sums[1])


cdef inline double of_many_counts(
    State* state, const double* left, Py_ssize_t moved, double* sums, double bar
) noexcept nogil:
    """The same where every count is in the table."""
    cdef Py_ssize_t j, own, rest
    if moved:
        own, rest = <Py_ssize_t>left[moved], <Py_ssize_t>(state.total[moved] - left[moved])
        sums[0] += (
            (tabulated[own] - tabulated[own - 1]) + (tabulated[rest] - tabulated[rest + 1])
        )
    else:
        sums[0] = -state.proxy
        for j in range(1, state.width):
            own, rest = <Py_ssize_t>left[j], <Py_ssize_t>(state.total[j] - left[j])
            sums[0] += tabulated[own] + tabulated[rest]
    own, rest = <Py_ssize_t>left[0], <Py_ssize_t>(state.total[0] - left[0])
    return sums[0] - tabulated[own] - tabulated[rest]
