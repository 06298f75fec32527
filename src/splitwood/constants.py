"""The constants of the default tree. docs/defaults.md gives the rule that they belong to."""

# Neighbouring cuts part almost the same rows, so an ordered input's cuts count as this power of
# their number.
CUTS_POWER = 0.5

# So many nats are odds of about 30 to 1. The first split costs that much more, since the inputs
# may say nothing at all; and held-out rows must show that much before the scale moves.
DOUBT = 3.5

# No split costs less than this times the square root of the strongest split's evidence. Without it,
# a million rows would earn thousands of leaves that change no decision.
LEAST_COST = 0.25

# Growth along a path ends after so many splits in a row that do not pay. Looking that far ahead
# finds inputs that matter only together, and leaves the folds more to try.
PATIENCE = 3

# A split that just pays keeps half of its step, and what it gives up falls with its strength to
# this power. At 1 even a near-certain step is visibly shrunk; at 2 weak leaves are too bold.
FIRMNESS = 1.5

# For a rounder number, a cut may give up this share of its evidence, but no more than DOUBT. That
# is too little to leave a sliver of rows that would pay for another split.
ROUNDING_SHARE = 0.07

# Held-out rows move the scale only if that removes this share of their loss, and as much again for
# each doubling of the leaves that people must read.
CLEAR_SHARE = 0.04

# There are this many folds over the square root of the table's nats, from 2 to 10. A small table
# needs most of its rows to grow a like tree, and a large one needs the time.
FOLDS = 150

# A sum's amounts are drawn to zero as if their variance were 1 over this, on the scale of log odds
# or of a log rate. For a number, that is times the variance of the target.
RIDGE = 1.5

# No split of a sum costs less than a parameter does in AIC.
LEAST_SUM_COST = 1

# Before the rows are seen, this is the chance that a further step of an input goes the way of its
# other steps.
SAME_WAY = 0.8
