from typing import Any

import numpy as np

def find_bins(values: np.ndarray, bounds: np.ndarray, codes: np.ndarray) -> Any: ...
def decode(codes: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> Any: ...
def make_entries(keys: np.ndarray, copies: int, ranks: np.ndarray, n_classes: int) -> Any: ...
def descend(
    codes: np.ndarray,
    offsets: np.ndarray,
    values: np.ndarray,
    row: np.ndarray,
    sizes: np.ndarray,
    splits: Any,
    column: np.ndarray,
    fallback: np.ndarray,
) -> Any: ...
def histogram(
    codes: np.ndarray,
    offsets: np.ndarray,
    n_classes: int,
    row: np.ndarray,
    classes: np.ndarray,
    terms: np.ndarray,
    sizes: np.ndarray,
    is_open: np.ndarray,
) -> Any: ...
def add_histograms(first: Any, second: Any) -> Any: ...
