"""Intervals that need no replicates: for proportions, for quantiles, and for their contrasts."""

import math

import numpy as np
from scipy.special import betainc, betaincinv, chdtri, ndtr, ndtri, stdtrit

from bootwise.arrays import Floats, between
from bootwise.inference.components import Contrast
from bootwise.inference.evidence import Evidence
from bootwise.inference.limits import Limits
from bootwise.stats.base import Proportion, Ranked, Traits


def jeffreys(evidence: Evidence, proportion: Proportion) -> Limits:
    n, scale = proportion.units, proportion.scale
    share = min(max((evidence.origin + evidence.estimate) / scale, 0.0), 1.0)
    return Limits("jeffreys", lambda alpha: scale * jeffreys_limits(share, n, alpha))


def jeffreys_limits(share: float, n: float, alpha: Floats) -> Floats:
    """Quantiles of Beta(ones + 1/2, zeros + 1/2), closed at 0 or 1 (Brown, Cai, DasGupta 2001)."""
    limits = betaincinv(n * share + 0.5, n * (1 - share) + 0.5, alpha)
    closed = ((share == 0) & (alpha < 0.5)) | ((share == 1) & (alpha > 0.5))
    return np.where(closed, share, limits)


def chi_squared(evidence: Evidence, power: int) -> Limits:
    """Normal theory for a variance (power 2) or sd (1), where the jackknife sees no variation."""
    df = evidence.n_units - 1
    return Limits(
        "chi-squared", lambda alpha: evidence.estimate * (df / chdtri(df, alpha)) ** (power / 2)
    )


def in_clusters(ranked: Ranked, n_clusters: int) -> Limits:
    """The order-statistic interval of as many independent rows as the clusters are worth.

    This is Woodruff's (1952) interval, with Student's t because their worth is estimated.
    """
    worth = min(max(int(len(ranked) / ranked.design_effect), 1), 10**6)
    ranks = np.arange(1, worth + 1) * (len(ranked) + 1) / (worth + 1) - 0.5
    own = order_statistic(Ranked(ranked.probability, ranked.at(ranks)), "effective rows")

    def widened(alpha: Floats) -> Floats:
        return ndtr(stdtrit(n_clusters - 1, alpha)).clip(1e-300, 1 - 2e-16)

    return Limits(
        "woodruff", lambda alpha: own.at(widened(alpha)), lambda alpha: own.cautions(widened(alpha))
    )


def order_statistic(ranked: Ranked, rows: str = "rows") -> Limits:
    """Between the two order statistics whose exact tails enclose the level (Nyblom 1992)."""
    n, p = len(ranked), ranked.probability

    def below(rank: int) -> float:
        """The chance that the true quantile lies below the order statistic of this rank."""
        return 0.0 if rank == 0 else 1.0 if rank > n else float(betainc(n - rank + 1, rank, 1 - p))

    def limit(level: float) -> float:
        if p in (0, 1):  # the population's extreme can only lie beyond the sample's
            inner = level < 0.5 if p else level > 0.5
            return float(ranked.at(np.array([p * (n - 1)]))[0]) if inner else (p - 0.5) * math.inf
        rank = int(min(max(n * p + ndtri(level) * math.sqrt(n * p * (1 - p)), 0), n))
        while below(rank) > level:
            rank -= 1
        while rank < n and below(rank + 1) <= level:
            rank += 1
        if rank in (0, n):
            return math.inf if rank else -math.inf
        gained, left = p * (n - rank) * (level - below(rank)), below(rank + 1) - level
        low, high = ranked.at(np.array([rank - 1, rank]))
        return float(between(low, high, gained / (gained + rank * (1 - p) * left)))

    def cautions(alpha: Floats) -> list[str]:
        if p in (0, 1):
            return []
        # A side is finite once the chance that no row falls beyond the quantile is in its tail.
        needs = [
            math.log(level) / math.log1p(-p) if level < 0.5 else math.log1p(-level) / math.log(p)
            for level in alpha.clip(1e-300, 1 - 2e-16)
        ]
        if max(needs) <= n:
            return []
        return [
            f"{n:,} {rows} cannot bound the {p:g} quantile at this level, so a limit is infinite. "
            f"It takes at least {math.ceil(max(needs)):,}."
        ]

    return Limits("order-statistic", lambda alpha: np.array(list(map(limit, alpha))), cautions)


def recovered(evidence: Evidence, subject: Limits, baseline: Limits) -> Limits:
    """A contrast's limits from those of its two sides, keeping each side's asymmetry.

    This is the method of variance estimates recovery (Newcombe 1998; Donner and Zou 2012).
    """
    contrast = evidence.component
    assert isinstance(contrast, Contrast)
    sides = evidence.side(contrast.subject), evidence.side(contrast.baseline)
    b, a = (side.origin + side.estimate for side in sides)
    shared = not sides[0].leaves.keys().isdisjoint(sides[1].leaves)
    rho = correlation(*sides) if shared else 0.0

    def at(alpha: Floats) -> Floats:
        sign = np.where(alpha < 0.5, -1.0, 1.0)
        db = np.maximum(sign * (subject.at(alpha) - b), 0)
        da = np.maximum(sign * (a - baseline.at(1 - alpha)), 0)
        with np.errstate(all="ignore"):
            if contrast.relative:
                return _ratio_limits(b / a, db / a, da / a, rho, sign) - 1
            reach = np.hypot(db - rho * da, math.sqrt(1 - rho**2) * da)
        return b - a + sign * np.where(np.isinf(db + da), np.inf, reach)

    def cautions(alpha: Floats) -> list[str]:
        found = [*subject.cautions(alpha), *baseline.cautions(1 - alpha)]
        if not found and contrast.relative and np.isinf(at(alpha)).any():
            return ["The baseline may be 0 at this level, so the relative change is unbounded."]
        return found

    resamples = max(subject.resamples, baseline.resamples, shared * evidence.distribution.size)
    return Limits("mover", at, cautions, resamples=resamples)


def _ratio_limits(ratio: float, db: Floats, da: Floats, rho: float, sign: Floats) -> Floats:
    """The roots R of (ratio - R)² = db² + R² da² - 2 rho R db da, as in Fieller's theorem."""
    square, half, constant = 1 - da * da, ratio - rho * db * da, ratio * ratio - db * db
    far = half + np.sqrt(np.maximum(half * half - square * constant, 0))
    upper = np.where((square > 0) & np.isfinite(db), far / square, np.inf)
    lower = np.where((constant > 0) & np.isfinite(da), constant / far, 0.0)
    return np.where(sign < 0, lower, upper)


def correlation(first: Evidence, second: Evidence) -> float:
    """Of the replicates. For shares of rows Newcombe's correction keeps it under 1."""
    pair = np.array([first.replicates[first.kept], second.replicates[first.kept]])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    spreads = np.ptp(pair, axis=1, keepdims=True)
    if not pair.size or not spreads.all():
        return 0.0
    rho = float(np.corrcoef(pair / spreads)[0, 1])
    if rho > 0 and (b := _step(first.traits)) and (a := _step(second.traits)):
        rho = max(rho - b / first.standard_error * a / second.standard_error / 2, 0.0)
    return rho


def _step(traits: Traits) -> float:
    share = traits.proportion
    return traits.step if share is None else share.scale / share.rows
