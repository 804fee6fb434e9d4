"""A table with all that is known of its rows. An estimator takes it whole: ``fit(data)``."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Dataset:
    """What `read_data` found.

    Attributes
    ----------
    X : DataFrame
        A row per sample and a column per variable. Missing values are NaN.
    y : Series or None
        Each row's group, as categories of text.
    covariates : DataFrame or None
        Each row's covariates, as numbers or categories.
    notes : tuple of str
        What was left out and why, and how the rest was read.
    subject, library_size : Series or None
        Each row's patient, donor or animal, and its depth over all of the file's genes.
    annotations : DataFrame or None
        The other columns that describe the samples, in the table, the sample sheet or ``obs``.
    sample_names : Series or None
        Each row's name, where the file has them.
    """

    X: pd.DataFrame
    y: pd.Series | None
    covariates: pd.DataFrame | None
    notes: tuple[str, ...]
    subject: pd.Series | None = None
    library_size: pd.Series | None = None
    annotations: pd.DataFrame | None = None
    sample_names: pd.Series | None = None
