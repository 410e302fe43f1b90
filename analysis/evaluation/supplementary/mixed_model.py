"""Linear mixed model with crossed random intercepts and slopes, fitted by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import minimize  # slow to import, and only large studies need it

from normstudy.analysis.arrays import FloatArray, IndexArray, has_variance, standardize_columns

# Initial ratios of random-effect SD to residual SD. With few levels the deviance has local minima.
INITIAL_SD_RATIOS = (0.2, 1.0, 5.0)


@dataclass(frozen=True)
class MixedModelResult:
    """Maximum-likelihood estimates. The arrays have one value per fixed-effect column."""

    coefficients: FloatArray
    standard_errors: FloatArray
    deviance: float


def fit_mixed_model(
    response: FloatArray,
    design: FloatArray,
    *,
    covariate: FloatArray,
    factors: Sequence[IndexArray],
) -> MixedModelResult:
    """Fit ``response ~ design + (1 + covariate | factor) + ...``, in lme4's notation.

    Parameters
    ----------
    response
        One value per observation.
    design
        Fixed-effects matrix of full column rank, including the intercept.
    covariate
        The variable that has random slopes.
    factors
        For each grouping factor, the level index of each observation. Each factor has its own
        unstructured covariance of intercept and slope.

    Returns
    -------
    MixedModelResult
        All NaN if the fixed and random effects can reproduce `response` exactly, because the
        likelihood is then unbounded.

    References
    ----------
    Bates, Mächler, Bolker & Walker (2015). Fitting linear mixed-effects models using lme4.
    Journal of Statistical Software 67(1).
    """
    # An unstructured covariance is invariant to standardizing, which speeds up convergence.
    terms = np.column_stack([np.ones(len(response)), standardize_columns(covariate)])
    blocks = [np.kron(np.eye(codes.max() + 1)[codes], np.ones(2)) for codes in factors]
    indicators = np.hstack(blocks)
    random_design = indicators * np.tile(terms, indicators.shape[1] // 2)
    if _is_exact_fit(response, np.hstack([design, random_design])):
        undefined = np.full(design.shape[1], np.nan)
        return MixedModelResult(undefined, undefined, np.nan)

    level_counts = [block.shape[1] // 2 for block in blocks]
    likelihood = _ProfiledLikelihood(response, design, random_design, level_counts)
    optima = [
        minimize(likelihood.compute_objective, np.tile([ratio, 0, ratio], len(factors)), jac=True)
        for ratio in INITIAL_SD_RATIOS
    ]
    return likelihood.fit_model(min(optima, key=lambda optimum: optimum.fun).x)[0]


def _is_exact_fit(response: FloatArray, columns: FloatArray) -> bool:
    residuals = response - columns @ np.linalg.lstsq(columns, response)[0]
    return not has_variance(residuals.std(), response.mean())


class _ProfiledLikelihood:
    """The deviance as a function of `theta`, with coefficients and residual variance profiled out.

    `theta` holds three values per factor: the lower triangle of the Cholesky factor of its
    covariance over the residual variance. It is unbounded, since any sign gives a valid covariance.
    Only cross-products are stored, so an evaluation's cost is independent of the observation count.
    """

    def __init__(
        self,
        response: FloatArray,
        design: FloatArray,
        random_design: FloatArray,
        level_counts: list[int],
    ) -> None:
        columns = np.column_stack([design, response])
        self.observation_count = len(response)
        self.fixed_products = columns.T @ columns
        self.mixed_products = random_design.T @ columns
        self.random_products = random_design.T @ random_design
        factor_indices = np.repeat(np.arange(len(level_counts)), level_counts)[:, None]
        block_starts = 2 * np.arange(len(factor_indices))[:, None]
        rows, columns_in_block = np.tril_indices(2)
        self.cell_indices = (block_starts + rows).ravel(), (block_starts + columns_in_block).ravel()
        self.theta_indices = (3 * factor_indices + np.arange(3)).ravel()

    def compute_objective(self, theta: FloatArray) -> tuple[float, FloatArray]:
        """Return the deviance at `theta` and its gradient."""
        result, gradient = self.fit_model(theta)
        return result.deviance, gradient

    def fit_model(self, theta: FloatArray) -> tuple[MixedModelResult, FloatArray]:
        """Solve the penalized least squares at `theta`, and differentiate the deviance."""
        cholesky_factor = np.zeros_like(self.random_products)
        cholesky_factor[self.cell_indices] = theta[self.theta_indices]
        scaled_products = self.random_products @ cholesky_factor
        precision = np.eye(len(cholesky_factor)) + cholesky_factor.T @ scaled_products
        covariance = np.linalg.inv(precision)
        column_modes = covariance @ (cholesky_factor.T @ self.mixed_products)
        products = self.fixed_products - self.mixed_products.T @ (cholesky_factor @ column_modes)

        unscaled_covariance = np.linalg.inv(products[:-1, :-1])
        coefficients = unscaled_covariance @ products[:-1, -1]
        residual_weights = np.append(-coefficients, 1)
        variance = residual_weights @ products @ residual_weights / self.observation_count
        deviance = np.linalg.slogdet(precision)[1] + self.observation_count * (
            1 + np.log(2 * np.pi * variance)
        )
        standard_errors = np.sqrt(variance * np.diag(unscaled_covariance))

        modes = column_modes @ residual_weights
        residual_products = self.mixed_products @ residual_weights - scaled_products @ modes
        derivatives = scaled_products @ covariance - np.outer(residual_products, modes) / variance
        gradient = 2 * np.bincount(self.theta_indices, derivatives[self.cell_indices]).astype(float)
        return MixedModelResult(coefficients, standard_errors, float(deviance)), gradient
