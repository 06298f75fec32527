"""The loops over rows in rule induction. A set of rows is a string of bits."""

from libc.math cimport fabs, log2
from libc.stdint cimport int32_t, int64_t, uint64_t

from splitwood._tolerances cimport NEAR, ROUNDING

import numpy as np

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static int lowest_bit(unsigned long long word) {
        unsigned long place;
        _BitScanForward64(&place, word);
        return place;
    }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(uint64_t word) nogil

cdef enum:
    WORDS_A_BLOCK = 8  # A set is whole blocks, which are worked on in registers.
    FEWEST_WORDS_WITHOUT_GIL = 1024  # Taking it back from another thread outlasts a shorter pass.


def as_set(mask):
    packed = np.packbits(mask, bitorder="little")
    padded = np.append(packed, np.zeros(-packed.size % (8 * WORDS_A_BLOCK), np.uint8))
    return padded.view("<u8").astype(np.uint64, copy=False)


def rows_outside(sets, Py_ssize_t n_rows):
    """The rows that are in none of the sets."""
    cdef const uint64_t[::1] inside = np.bitwise_or.reduce(sets)
    rows = np.empty(64 * inside.shape[0], np.int32)
    cdef int32_t[::1] row = rows
    cdef Py_ssize_t word, n = 0
    cdef uint64_t bits
    for word in range(inside.shape[0]):
        bits = ~inside[word]
        while bits:
            row[n] = 64 * word + lowest_bit(bits)
            n, bits = n + 1, bits & bits - 1
    return rows[:n - (len(rows) - n_rows)].copy()


def rules_by_row(const int32_t[::1] rows, const int64_t[::1] rule_starts, Py_ssize_t n_rows):
    """From the rows of each rule, end to end: the rules of each row, and where those begin."""
    rules, starts = np.empty(rows.shape[0], np.int32), np.zeros(n_rows + 2, np.int64)
    cdef int32_t[::1] out = rules
    cdef int64_t[::1] end = starts
    cdef Py_ssize_t i, rule
    with nogil:
        for i in range(rows.shape[0]):
            end[rows[i] + 2] += 1
        for i in range(n_rows):
            end[i + 2] += end[i + 1]
        for rule in range(rule_starts.shape[0] - 1):
            for i in range(rule_starts[rule], rule_starts[rule + 1]):
                out[end[rows[i] + 1]] = rule
                end[rows[i] + 1] += 1
    return rules, starts[:n_rows + 1]


cdef class Conjunction:
    """The rows that meet all of some conditions, and those that each condition alone keeps out."""

    cdef const double[::1] weight
    cdef const int32_t[::1] y
    cdef const uint64_t[:, ::1] fails
    cdef double[:, ::1] sums  # By condition, then for the rows that fail none.
    cdef uint64_t[::1] every_row, waiting
    cdef Py_ssize_t[::1] kept
    cdef int label

    def __init__(self, weight, y, fails):
        """`fails` will hold, for each condition, the rows that fail it."""
        self.weight, self.y, self.fails = weight, y, fails
        self.waiting, self.kept = np.empty(fails.shape[1], np.uint64), np.empty(len(fails), np.intp)
        self.sums = np.empty((len(fails) + 1, 2))
        self.every_row = as_set(np.ones(len(y), bool))

    def start(self, int label):
        self.label, self.sums[:, :], self.waiting[:] = label, 0, self.every_row

    def weigh(self, list conditions):
        """For each condition, the weight that dropping it lets in and how much of that has the
        label. Last, the same of the rows that the first call's conditions cover.

        A later call has one condition fewer, and need only add the rows that this lets near.
        """
        cdef Py_ssize_t i, n = len(conditions), none = self.fails.shape[0]
        for i in range(n):
            self.kept[i] = conditions[i]
        if self.fails.shape[1] < FEWEST_WORDS_WITHOUT_GIL:
            self.weigh_blocks(n)
        else:
            with nogil:
                self.weigh_blocks(n)
        return [(self.sums[i, 0], self.sums[i, 1]) for i in [*conditions, none]]

    cdef void weigh_blocks(self, Py_ssize_t n) noexcept nogil:
        cdef Py_ssize_t block
        for block in range(self.fails.shape[1] // WORDS_A_BLOCK):
            self.weigh_block(block * WORDS_A_BLOCK, n)

    cdef inline void weigh_block(self, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
        cdef uint64_t[WORDS_A_BLOCK] failing, twice
        cdef uint64_t* waiting = &self.waiting[start]
        cdef const uint64_t* own
        cdef uint64_t near, bits
        cdef Py_ssize_t i, word
        for word in range(WORDS_A_BLOCK):
            failing[word], twice[word] = 0, ~waiting[word]
        for i in range(n):
            own = &self.fails[self.kept[i], start]
            for word in range(WORDS_A_BLOCK):
                twice[word] |= failing[word] & own[word]
                failing[word] |= own[word]
        for word in range(WORDS_A_BLOCK):
            waiting[word] &= twice[word]
            near, i = ~twice[word] & failing[word], n
            self.add_up(start + word, ~(twice[word] | failing[word]), self.fails.shape[0])
            while near:
                i -= 1
                bits = near & self.fails[self.kept[i], start + word]
                self.add_up(start + word, bits, self.kept[i])
                near ^= bits

    cdef inline void add_up(self, Py_ssize_t word, uint64_t bits, Py_ssize_t place) noexcept nogil:
        cdef double total = 0, labelled = 0
        cdef Py_ssize_t row
        if not bits:
            return
        while bits:
            row = 64 * word + lowest_bit(bits)
            total += self.weight[row]
            labelled += self.weight[row] * <int>(self.y[row] == self.label)
            bits &= bits - 1
        self.sums[place, 0] += total
        self.sums[place, 1] += labelled


cdef inline double coded(double size, double errors, double expected) noexcept nogil:
    cdef double share = min(max(expected / max(size, NEAR), ROUNDING), 1 - ROUNDING)
    return -errors * log2(share) - (size - errors) * log2(1 - share)


cpdef double exception_bits(double n, double n_class, double covered, double right) noexcept nogil:
    """The bits to point out the false positives among the covered rows, and the false negatives
    among the rest. The larger group is coded as if it had half of all errors."""
    cdef double false = covered - right, missed = n_class - right, rest = n - covered
    if covered > rest:
        return coded(covered, false, (false + missed) / 2) + coded(rest, missed, missed)
    return coded(covered, false, false) + coded(rest, missed, (false + missed) / 2)


cdef class Union:
    """The rows that the rules in use cover: their weight, and how much of that has the label."""

    cdef unsigned char[::1] is_used
    cdef const double[:, ::1] weight  # By row: the two weights.
    cdef const int32_t[::1] rows_of, rules_of
    cdef const int64_t[::1] rule_starts, row_starts
    cdef int32_t[:, ::1] users  # By row: the rules in use that cover it, and their XOR.
    # Among each rule's rows: those that no rule in use covers, less those that it alone does.
    cdef double[:, ::1] change
    cdef double[2] covered

    def __init__(self, cover, weight, used):
        """`used` is a mask of the rules, which the steps change."""
        self.rows_of, self.rule_starts = cover.rows, cover.rule_starts
        self.rules_of, self.row_starts = cover.rules, cover.row_starts
        self.weight, self.is_used = weight, used.view(np.uint8)
        self.users, self.change = np.zeros((len(weight), 2), np.int32), np.zeros((len(used), 2))
        cdef Py_ssize_t i, row, rule
        with nogil:
            for rule in range(self.is_used.shape[0]):
                if self.is_used[rule]:
                    for i in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
                        self.users[self.rows_of[i], 0] += 1
                        self.users[self.rows_of[i], 1] ^= rule
            for row in range(self.users.shape[0]):
                self.account(row, 1)

    def descend(self, const double[::1] bits, const double[::1] credit, double n, double n_class):
        """Add or drop the rule that most shortens the description, until none does, and return its
        length. `bits` are by rule, and `credit` is by number of rules."""
        cdef Py_ssize_t rule, best = 0, step, n_used
        cdef double theory, unchanged, length, least
        with nogil:
            while best >= 0:
                theory, n_used, best = 0, 0, -1
                for rule in range(bits.shape[0]):
                    theory += bits[rule] * self.is_used[rule]
                    n_used += self.is_used[rule]
                unchanged = exception_bits(n, n_class, self.covered[0], self.covered[1])
                least = theory - credit[n_used] + unchanged
                for rule in range(bits.shape[0]):
                    step, length = 1 - 2 * self.is_used[rule], unchanged
                    if self.change[rule, 0] or self.change[rule, 1]:
                        length = exception_bits(
                            n, n_class, self.covered[0] + self.change[rule, 0],
                            self.covered[1] + self.change[rule, 1],
                        )
                    length += theory + step * bits[rule] - credit[n_used + step]
                    if length < least - ROUNDING * (fabs(least) + 1000):
                        least, best = length, rule
                if best >= 0:
                    self.toggle(best)
        return least

    cdef void toggle(self, Py_ssize_t rule) noexcept nogil:
        cdef Py_ssize_t i, row, step = 1 - 2 * self.is_used[rule]
        cdef int32_t* users
        cdef bint matters
        self.is_used[rule] ^= 1
        for i in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
            row = self.rows_of[i]
            users = &self.users[row, 0]
            matters = users[0] + min(step, 0) < 2
            if matters:
                self.account(row, -1)
            users[0], users[1] = users[0] + step, users[1] ^ rule
            if matters:
                self.account(row, 1)

    cdef inline void account(self, Py_ssize_t row, double sign) noexcept nogil:
        """Add a row's part to the sums, or take it away."""
        cdef double weight = sign * self.weight[row, 0], labelled = sign * self.weight[row, 1]
        cdef Py_ssize_t i
        if not self.users[row, 0]:
            for i in range(self.row_starts[row], self.row_starts[row + 1]):
                self.change[self.rules_of[i], 0] += weight
                self.change[self.rules_of[i], 1] += labelled
            return
        self.covered[0] += weight
        self.covered[1] += labelled
        if self.users[row, 0] == 1:
            self.change[self.users[row, 1], 0] -= weight
            self.change[self.users[row, 1], 1] -= labelled


cdef struct Standing:
    int32_t own  # The votes for the row's class.
    int32_t rival  # The most for another.
    int32_t next_rival


cdef class Ballot:
    """The votes of the rules in use, and the errors that one rule more or less would add.

    A row is wrong unless its class has more votes than any other, so also if no rule covers it.
    """

    cdef readonly object changes
    cdef readonly double errors
    cdef const double[::1] weight
    cdef const int32_t[::1] y, label, rows_of, rules_of
    cdef const int64_t[::1] rule_starts, row_starts
    cdef int32_t[::1] step  # By rule: its vote, negated while it is in use.
    cdef int32_t[:, ::1] votes
    cdef double[::1] change

    def __init__(self, cover, weight, y, label, vote, n_classes):
        self.rows_of, self.rule_starts = cover.rows, cover.rule_starts
        self.rules_of, self.row_starts = cover.rules, cover.row_starts
        self.weight, self.y, self.label, self.step = weight, y, label, np.array(vote, np.int32)
        self.votes = np.zeros((len(y), n_classes), np.int32)
        self.change = self.changes = np.zeros(len(label))

    def start(self, const int64_t[::1] rules):
        cdef Py_ssize_t i, row, rule
        with nogil:
            for i in range(rules.shape[0]):
                rule = rules[i]
                for row in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
                    self.votes[self.rows_of[row], self.label[rule]] += self.step[rule]
                self.step[rule] = -self.step[rule]
            for row in range(self.y.shape[0]):
                self.account(row, 1)

    def toggle(self, Py_ssize_t rule):
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
                self.account(self.rows_of[i], -1)
                self.votes[self.rows_of[i], self.label[rule]] += self.step[rule]
            self.step[rule] = -self.step[rule]
            for i in range(self.rule_starts[rule], self.rule_starts[rule + 1]):
                self.account(self.rows_of[i], 1)

    cdef inline void account(self, Py_ssize_t row, double sign) noexcept nogil:
        """Add a row's part to the errors and their changes, or take it away."""
        cdef const int32_t* votes = &self.votes[row, 0]
        cdef Standing at = Standing(votes[self.y[row]], 0, 0)
        cdef Py_ssize_t i, j, rule
        cdef int32_t after
        cdef bint wrong, would_be
        for j in range(self.votes.shape[1]):
            if j != self.y[row]:
                at.next_rival = max(at.next_rival, min(at.rival, votes[j]))
                at.rival = max(at.rival, votes[j])
        wrong = at.own <= at.rival
        self.errors += sign * self.weight[row] * wrong
        if not -1000 <= at.own - at.rival <= 1000:  # No one rule has the votes to turn it.
            return
        for i in range(self.row_starts[row], self.row_starts[row + 1]):
            rule = self.rules_of[i]
            j = self.label[rule]
            after = votes[j] + self.step[rule]
            if j == self.y[row]:
                would_be = after <= at.rival
            else:
                would_be = at.own <= max(after, at.next_rival if votes[j] == at.rival else at.rival)
            self.change[rule] += sign * self.weight[row] * (would_be - wrong)
