"""Signs that the bootstrap should not be taken at its word."""

import math

from bootwise.inference import dependent, metrics
from bootwise.inference.evidence import Evidence

_FEW_CLUSTERS = 10


def edge_side(evidence: Evidence) -> int:
    """1 or -1 if, as for a maximum or minimum, many replicates tie and none lies on that side."""
    own = evidence.whole.distribution
    below, above = own.around(evidence.estimate, evidence.tolerance)
    if min(below, above) > 0 or not 0 < below + above < 0.7 * own.size or own.size < 20:
        return 0
    # A quantile inside a run of ties looks the same, but no single row moves it.
    ranked = evidence.traits.ranked
    if ranked is None and evidence.traits.bounds is not None:
        return 0
    is_extreme = (
        ranked.probability in (0, 1)
        if ranked is not None
        else evidence.influence.standard_error > 0
    )
    return (1 if below else -1) * is_extreme


def diagnose(evidence: Evidence, unit: str) -> list[str]:
    found = failures(evidence.n_failed, len(evidence.replicates))
    if evidence.mostly_failed:
        return found
    if evidence.is_constant:
        return [*found, _no_variation(evidence)]
    if len(evidence.distribution.finite) < evidence.distribution.size:
        found.append(
            "Some replicates are infinite, from infinite data or a division by 0. They stay in "
            "the tails, and make the standard error infinite."
        )
    elif side := edge_side(evidence):
        found.append(_at_edge(evidence, side))
    sound = "'auto' interval" if evidence.plan else "'auto' and 'studentized' intervals"
    effect = f"the standard error is too small, and all but the {sound} are too short"
    return found + dependent.cautions(evidence) + scarcity(evidence, unit, effect)


def scarcity(evidence: Evidence, unit: str, effect_of_few: str) -> list[str]:
    """Where there are too few units to vary."""
    found = []
    fewest = min(leaf.n_units for leaf in evidence.component.leaves())
    if unit == "cluster" and fewest < _FEW_CLUSTERS:
        found.append(f"{fewest} clusters are few: {effect_of_few}.")
    if lone := sum(job.units.n_lone for job in evidence.jobs.values()):
        found.append(
            f"A stratum of one {unit} contributes no variance, so the error is too small. Merge "
            f"each ({lone:,} found) with a similar stratum."
        )
    return found


def failures(failed: int, total: int) -> list[str]:
    # More than the standard deviation of the count in a 2.5% tail can move a limit.
    if failed <= math.sqrt(0.025 * total):
        return []
    effect = "so there is no interval" if 2 * failed >= total else "which can move a limit"
    return [
        f"The statistic is not a number on {failed:,} of {total:,} resamples "
        f"({failed / total:.1%}), {effect}. They probably lack a rare value or class that it "
        "needs: pass that column as strata, or pool rare values."
    ]


def _at_edge(evidence: Evidence, side: int) -> str:
    own = evidence.distribution
    ties = 1 - sum(own.around(evidence.estimate, evidence.tolerance)) / own.size
    extreme, beyond = ("maximum", "exceeds") if side > 0 else ("minimum", "is below")
    return (
        f"The bootstrap is unreliable here, as for a {extreme}: {ties:.1%} of replicates equal "
        f"the estimate and none {beyond} it. The truth may lie beyond the sample."
    )


def _no_variation(evidence: Evidence) -> str:
    if metrics.applies(evidence.component) and evidence.plan is None:
        return (
            "Every resample gives the same score, so the standard error is 0 and resampled "
            "intervals are a point. method='auto' allows for errors that these rows do not show."
        )
    if (proportion := evidence.traits.proportion) is not None:
        rare = 1 - 0.025 ** (1 / proportion.units)
        low, high = (0, rare) if evidence.origin + evidence.estimate == 0 else (1 - rare, 1)
        return (
            "The data show no variation, so the standard error is 0 and resampled intervals are "
            "a point. method='auto' has width; the exact binomial 95% interval for the "
            f"proportion is ({low:.4g}, {high:.4g})."
        )
    return (
        "The data show no variation: every resample gives the same value. The standard error of 0, "
        "and any interval of no width, say nothing about the population."
    )
