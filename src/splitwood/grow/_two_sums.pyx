"""The best cut when two sums describe a side: for an interval target, or two classes as 0 and 1.

The gain in variance is then a multiple of d^2 / (left * right), where d is the left side's total
less its share of the whole. A multiple of that also bounds the gain in entropy. So the loop over
entries neither divides nor looks at ranks until a cut is about to win. Constant flags let the
compiler make one tight loop for each case.
"""

from libc.math cimport M_LN2, fabs

from splitwood._tolerances cimport ROUNDING
from splitwood.grow._criteria cimport N_TABULATED, tabulated, xlogx
from splitwood.grow._lists cimport class_of, rank_of, slot_of
from splitwood.grow._state cimport (
    ENTROPY, bin_stats, count_two_classes, is_large_enough, is_second, reserve,
)

cdef enum:
    FEWEST_FOR_STRIDES = 96
    FEWEST_NUMBERS_FOR_STRIDES = 256


cdef struct Scan:
    State* state
    const Entry* entries
    Side whole
    double raw_mean
    Side weighted  # The whole under the priors, as are the mean and the gains.
    double mean
    double factor
    bint by_entropy
    bint is_tabulated  # Entropy of whole counts that are all in the table.
    Cut best


cdef struct Mark:
    Side left
    double gain
    double spread  # Of an interval target: the sum of the absolute residuals since the last mark.


cdef int improve_cut(State* state, const Entry* entries, Py_ssize_t n, Cut* best) except -1 nogil:
    cdef Py_ssize_t last = state.width - 1
    cdef Side start = Side(state.left[0], state.left[last])
    cdef Scan scan
    scan.state, scan.entries = state, entries
    scan.whole = Side(state.total[0], state.total[last])
    scan.raw_mean = scan.whole.total / scan.whole.size
    scan.weighted = under_priors(&scan, scan.whole)
    scan.mean = scan.weighted.total / scan.weighted.size
    scan.by_entropy = state.settings.impurity == ENTROPY
    scan.is_tabulated = (
        scan.by_entropy and state.weight == NULL and not state.has_priors
        and scan.whole.size < N_TABULATED
    )
    scan.factor = scan.weighted.size * state.two_class_factor
    if scan.by_entropy:
        scan.factor /= M_LN2 * scan.mean * (1 - scan.mean)
    scan.best.bar, scan.best.n_left, scan.best.left = max(best.bar, -0.5), 0, start
    if entries == NULL:
        try_bins(&scan, n, start)
    elif n >= (FEWEST_FOR_STRIDES if state.residual == NULL else FEWEST_NUMBERS_FOR_STRIDES):
        try_by_strides(&scan, n, start)
    else:
        try_entries(&scan, 0, n - 1, start)
    best[0] = scan.best
    return 0


cdef inline Side under_priors(const Scan* scan, Side side) noexcept nogil:
    if not scan.state.has_priors:
        return side
    cdef const double* factor = scan.state.class_weight + 1
    cdef double ones = factor[1] * side.total
    return Side(factor[0] * (side.size - side.total) + ones, ones)


cdef inline double tabulated_gain(const Scan* scan, int size, int ones) noexcept nogil:
    cdef int rest = <int>scan.whole.size - size, other_ones = <int>scan.whole.total - ones
    return (
        (tabulated[ones] + tabulated[size - ones] - tabulated[size])
        + (tabulated[other_ones] + tabulated[rest - other_ones] - tabulated[rest])
        - scan.state.proxy
    )


cdef inline double gain_of(const Scan* scan, Side left, double bar) noexcept nogil:
    """A gain that does not pass the bar may be overstated, up to the bar."""
    if scan.is_tabulated:
        return tabulated_gain(scan, <int>left.size, <int>left.total)
    left = under_priors(scan, left)
    cdef Side right = Side(scan.weighted.size - left.size, scan.weighted.total - left.total)
    cdef double d = left.total - left.size * scan.mean
    if min(left.size, right.size) <= ROUNDING * scan.weighted.size:
        return 0
    if not scan.by_entropy:
        return scan.factor * d * d / (left.size * right.size)
    # A cell with d more rows than the e expected adds at most d^2 / 2e nats, and one with d fewer
    # at most d^2 / (2e - d). That spares most cuts their six logarithms.
    cdef double over = scan.mean if d > 0 else 1 - scan.mean, under = 1 - over
    cdef double a = 2 * left.size * over, b = 2 * right.size * under
    cdef double c = 2 * left.size * under - fabs(d), e = 2 * right.size * over - fabs(d)
    cdef double most = d * d * ((a + b) / (a * b) + (c + e) / (c * e)) / M_LN2
    if 0 <= most <= bar:
        return most
    return (
        xlogx(left.total) + xlogx(left.size - left.total) - xlogx(left.size)
        + xlogx(right.total) + xlogx(right.size - right.total) - xlogx(right.size)
        - scan.state.proxy
    )


cdef inline bint may_cut(const Scan* scan, Py_ssize_t n_left, Side left) noexcept nogil:
    return (
        (scan.entries == NULL or rank_of(scan.entries[n_left - 1]) != rank_of(scan.entries[n_left]))
        and is_large_enough(scan.state, min(left.size, scan.whole.size - left.size))
        and scan.state.direction * (left.total - left.size * scan.raw_mean) <= 0
    )


cdef inline void try_each(
    Scan* scan, Py_ssize_t start, Py_ssize_t stop, Side left, bint interval, bint weighted
) noexcept nogil:
    """Try the cut after each entry from `start` up to `stop`. Priors count as `weighted`."""
    cdef const State* state = scan.state
    cdef const Entry* entries = scan.entries
    cdef double whole = scan.weighted.size, mean = scan.mean
    cdef double bar = scan.best.bar / scan.factor, weight = 1, d, gain
    cdef Side own
    cdef Py_ssize_t i
    for i in range(start, stop):
        if weighted and state.weight != NULL:
            weight = state.weight[slot_of(entries[i])]
        left.size += weight
        if interval:
            left.total += state.residual[slot_of(entries[i])]
        else:
            left.total += weight * is_second(state, entries[i])
        own = under_priors(scan, left) if weighted and not interval else left
        d = own.total - own.size * mean
        if d * d > bar * own.size * (whole - own.size) and may_cut(scan, i + 1, left):
            gain = gain_of(scan, left, scan.best.bar)
            if gain > scan.best.bar:
                scan.best = Cut(gain + state.tolerance, i + 1, left)
                bar = scan.best.bar / scan.factor


cdef void try_bins(Scan* scan, Py_ssize_t n, Side left) noexcept nogil:
    cdef Py_ssize_t i, last = scan.state.width - 1
    cdef double d, gain, bar = scan.best.bar / scan.factor
    cdef const double* stats
    cdef Side own
    for i in range(n - 1):
        stats = bin_stats(scan.state, i)
        left = Side(left.size + stats[0], left.total + stats[last])
        own = under_priors(scan, left)
        d = own.total - own.size * scan.mean
        if d * d > bar * own.size * (scan.weighted.size - own.size) and may_cut(scan, i + 1, left):
            gain = gain_of(scan, left, scan.best.bar)
            if gain > scan.best.bar:
                scan.best = Cut(gain + scan.state.tolerance, i + 1, left)
                bar = scan.best.bar / scan.factor


cdef void try_entries(Scan* scan, Py_ssize_t start, Py_ssize_t stop, Side left) noexcept nogil:
    cdef int size = <int>left.size, ones = <int>left.total
    cdef Py_ssize_t i
    cdef double gain
    if scan.is_tabulated:  # The gain itself is then as cheap as its bound.
        for i in range(start, stop):
            size, ones = size + 1, ones + (class_of(scan.entries[i]) == scan.state.last_class)
            gain = tabulated_gain(scan, size, ones)
            if gain > scan.best.bar and may_cut(scan, i + 1, Side(size, ones)):
                scan.best = Cut(gain + scan.state.tolerance, i + 1, Side(size, ones))
    elif scan.state.residual != NULL and scan.state.weight == NULL:
        try_each(scan, start, stop, left, True, False)
    elif scan.state.residual != NULL:
        try_each(scan, start, stop, left, True, True)
    elif scan.state.weight == NULL and not scan.state.has_priors:
        try_each(scan, start, stop, left, False, False)
    else:
        try_each(scan, start, stop, left, False, True)


cdef inline Side add_residuals(
    const State* state, const Entry* entries, Py_ssize_t n, double* spread
) noexcept nogil:
    cdef double[2] total = [0, 0], absolute = [0, 0]  # Two of each, so that additions overlap.
    cdef double a, b, size = n if state.weight == NULL else 0
    cdef Py_ssize_t i
    for i in range(n >> 1):
        a, b = state.residual[slot_of(entries[2 * i])], state.residual[slot_of(entries[2 * i + 1])]
        total[0], total[1] = total[0] + a, total[1] + b
        absolute[0], absolute[1] = absolute[0] + fabs(a), absolute[1] + fabs(b)
    a = state.residual[slot_of(entries[n - 1])] if n & 1 else 0
    for i in range(0 if state.weight == NULL else n):
        size += state.weight[slot_of(entries[i])]
    spread[0] = absolute[0] + absolute[1] + fabs(a)
    return Side(size, total[0] + total[1] + a)


cdef inline bint may_hold(const Scan* scan, Mark low, Mark high, double bar) noexcept nogil:
    """Whether a cut between two marks could pass the bar. The gain is convex in the left side's
    two sums, so it is largest at a corner of the region that they can reach."""
    cdef double ones = high.left.total - low.left.total, d, least
    cdef double zeros = high.left.size - low.left.size - ones
    if scan.state.residual == NULL:  # With all of one class added, and none of the other.
        return (
            low.gain == -1 or max(low.gain, high.gain) > bar
            or gain_of(scan, Side(low.left.size + ones, low.left.total + ones), bar) > bar
            or gain_of(scan, Side(low.left.size + zeros, low.left.total), bar) > bar
        )
    # With all the residuals of one sign added.
    d = (low.left.total + high.left.total - (low.left.size + high.left.size) * scan.mean) / 2
    d = fabs(d) + (high.spread + (high.left.size - low.left.size) * fabs(scan.mean)) / 2
    least = min(
        low.left.size * (scan.whole.size - low.left.size),
        high.left.size * (scan.whole.size - high.left.size),
    )
    return scan.factor * d * d >= bar * least


cdef int try_by_strides(Scan* scan, Py_ssize_t n, Side left) except -1 nogil:
    """Add up a stride at a time, then look only into strides that could hold the best."""
    cdef Py_ssize_t stride = 16 if n < 1024 else 32 if n < 8192 else 64 if n < 65536 else 256
    cdef Py_ssize_t s, start, stop, n_strides = (n - 2) // stride + 1
    cdef Mark* marks = <Mark*>reserve(&scan.state.sums, (n_strides + 1) * sizeof(Mark))
    cdef Side added
    cdef double slack = 2 * scan.state.tolerance
    marks[0] = Mark(left, gain_of(scan, left, -1), 0)
    for s in range(n_strides):
        start, stop = s * stride, min((s + 1) * stride, n - 1)
        added = (
            count_two_classes(scan.state, scan.entries + start, stop - start)
            if scan.state.residual == NULL else
            add_residuals(scan.state, scan.entries + start, stop - start, &marks[s + 1].spread)
        )
        left = Side(left.size + added.size, left.total + added.total)
        marks[s + 1].left, marks[s + 1].gain = left, -1
        if rank_of(scan.entries[start]) != rank_of(scan.entries[stop]):
            marks[s + 1].gain = gain_of(scan, left, scan.best.bar - slack)
            if marks[s + 1].gain - slack > scan.best.bar and may_cut(scan, stop, left):
                scan.best.bar = marks[s + 1].gain - slack
    for s in range(n_strides):
        if marks[s + 1].gain == -1:  # One value throughout, so no cut.
            continue
        if may_hold(scan, marks[s], marks[s + 1], scan.best.bar - slack):
            try_entries(scan, s * stride, min((s + 1) * stride, n - 1), marks[s].left)
    return 0
