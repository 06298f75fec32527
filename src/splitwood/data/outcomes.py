"""Reading `y`: the target, and any second column such as an exposure."""

import sys
from collections.abc import Sized
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any, TypedDict

import numpy as np

from splitwood.cluster import is_dask_frame, is_dask_series
from splitwood.columns.frames import as_frame, as_series
from splitwood.columns.series import Series
from splitwood.errors import SplitwoodError
from splitwood.targets.base import Target


class Partners(TypedDict, total=False):
    """The keywords of a second outcome column. A target's `partner_role` is one of them."""

    exposure: Any
    observed: Any
    treatment: Any
    propensity: Any  # A third column, after the treatment.


PARTNER_USES = {
    "exposure": "for counts or costs, which need criterion='poisson', 'tweedie' or 'gamma'",
    "observed": "for times to an event, as TreeSurvival fits them",
    "treatment": "for the effect of a treatment, as TreeUplift fits it",
    "propensity": "for the effect of a treatment, as TreeUplift fits it",
}


def check_aligned(**given: Any) -> None:
    """Rows are paired by position, which is a mistake if pandas' labels pair them otherwise."""
    pandas = sys.modules.get("pandas")
    kinds = (pandas.Series, pandas.DataFrame) if pandas else ()
    indexes = [(name, part.index) for name, part in given.items() if isinstance(part, kinds)]
    for (first, own), (second, other) in combinations(indexes, 2):
        if own.equals(other) or len(own) != len(other):
            continue
        if own.isin(other).all() and other.isin(own).all():
            raise SplitwoodError(
                f"{first} and {second} have the same index labels in different orders. Pair the "
                f"rows by label with {second}.loc[{first}.index], or by position with "
                f"{second}.to_numpy()."
            )


def name_of(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) and name else None


def read_target(y: Any, n_rows: int | None) -> Series:
    if y is None:
        raise SplitwoodError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise SplitwoodError(f"y must be the target's values, not its name: take {y!r} out of X.")
    if fields := getattr(getattr(y, "dtype", None), "names", None):
        # scikit-survival puts the events before the times.
        fields = fields[::-1] if (is_flag_first := y.dtype[0].kind == "b") else fields
        y = _from_columns({name: np.ascontiguousarray(y[name]) for name in fields})
        if is_flag_first and y.partner:  # There true is the event, whatever the name.
            y = replace(y, partner=replace(y.partner, declared=True))
    elif isinstance(y, dict) or hasattr(y, "columns"):
        y = _from_columns(y)
    target = as_series(y, name_of(y) or "y")
    if n_rows not in (None, len(target.values)):
        raise SplitwoodError(f"X has {n_rows:,} rows but y has {len(target.values):,}.")
    return target


def _from_columns(y: Any) -> Series:
    frame = as_frame(y)
    if len(frame.names) not in (1, 2, 3):
        raise SplitwoodError(f"y must be one column, but it has {len(frame.names)}.")
    return reduce(_with_partner, map(frame.series, range(len(frame.names))))


def _with_partner(target: Series, partner: Series) -> Series:
    """A row that lacks either column has no target. A third is held as the second one's partner."""
    partner = _with_partner(target.partner, partner) if target.partner else partner
    cells = np.where(np.isnan(partner.values), np.nan, target.values)
    return replace(target, cells=cells, partner=partner)


def paired(kind: type[Target] | Target, X: Any, y: Any, **partners: Any) -> Any:
    """`y` with the second column that was given by its keyword, if any."""
    if kind.partner_role and isinstance(y, np.ndarray) and y.shape[1:] == (2,):
        y = read_target({"y": y[:, 0].copy(), kind.partner_role: y[:, 1].copy()}, len(y))
    for role in partners.keys() - PARTNER_USES.keys():
        raise TypeError(f"unexpected keyword argument {role!r}")
    for role in PARTNER_USES:
        if (column := partners.get(role)) is None:
            continue
        if role not in (roles := partner_roles(kind)):
            raise SplitwoodError(f"{role} is {PARTNER_USES[role]}.")
        if is_dask_series(column) and (is_dask_series(y) or is_dask_frame(y)):
            y = (y if is_dask_frame(y) else y.to_frame()).assign(
                **{name_of(column) or role: column}
            )
            continue
        if isinstance(column, str) or not isinstance(column, Sized):
            raise SplitwoodError(f"{role} must hold a value for each row, not {column!r}.")
        check_aligned(X=X, y=y, **{role: column})
        partner = as_series(column, name_of(column) or role)
        y = read_target(y, None)
        if len(y.values) != len(column):
            raise SplitwoodError(f"y has {len(y.values):,} rows but {role} has {len(column):,}.")
        if _n_partners(y) != roles.index(role):
            raise SplitwoodError(f"Beside y, give {' and then '.join(roles)}, each just once.")
        y = _with_partner(y, partner)
    return y


def partner_roles(kind: type[Target] | Target) -> list[str]:
    """The keywords of the further columns that it may have, in order."""
    role = kind.partner_role
    return [role, "propensity"] if role == "treatment" else [role] if role else []


def _n_partners(series: Series) -> int:
    return 1 + _n_partners(series.partner) if series.partner else 0


def check_partners(series: Series, kind: type[Target] | Target) -> None:
    if (n := _n_partners(series)) > (most := len(partner_roles(kind))):
        allowed = ("one column", "at most two columns")[most]
        raise SplitwoodError(f"y must be {allowed} for {kind.task}, but it has {n + 1}.")


def take_partners(keywords: dict[str, Any], suffix: str = "") -> dict[str, Any]:
    """Removes the second columns from among other keywords."""
    return {role: keywords.pop(role + suffix) for role in PARTNER_USES if role + suffix in keywords}


def read_outcomes(X: Any, y: Any, target: Target, n_rows: int) -> Series:
    """For a fitted model. A second column that `y` lacks is taken from `X`, by its name."""
    series = read_target(y, n_rows)
    if series.partner and not target.partner:
        raise SplitwoodError(
            f"The model was fitted to {target.name!r} alone, with no second column."
        )
    check_partners(series, target)
    needed = zip(
        partner_roles(target), filter(None, (target.partner, target.propensity)), strict=False
    )
    for role, name in list(needed)[_n_partners(series) :]:
        if name not in (frame := as_frame(X)).names:
            raise SplitwoodError(
                f"These rows need their {name!r} too. Give it as {role}= ({role}_val= beside "
                "X_val), or as a further column of y."
            )
        series = _with_partner(series, frame.column(name))
    return series
