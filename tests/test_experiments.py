"""A/B tests from an event table."""

import json

import numpy as np
import pytest
from experiments import PER_EVENT, by_user, events, rejections
from support import Z, assert_error, quiet
from typer.testing import CliRunner

import bootwise as bw
from bootwise.cli import app

EVENTS = events(np.random.default_rng(0), 600, arms=3)


@quiet
@pytest.mark.parametrize("metric", ["revenue per user", "clicks over views"])
def test_a_true_null_is_rejected_once_in_twenty(metric):
    trials = 400
    noise = np.sqrt(0.05 * 0.95 / trials)
    assert rejections(metric, 150, trials) == pytest.approx([0.05] * 2, abs=Z * noise)


@quiet
@pytest.mark.parametrize("level", [0.2, 0.5, 0.8, 0.95])
def test_adjusted_pvalues_go_with_simultaneous_intervals(level):
    lifts = by_user(EVENTS, PER_EVENT, rng=1).contrast("A", relative=True)
    low, high = lifts.confidence_interval(level, simultaneous=True)
    plain, adjusted = lifts.pvalue(), lifts.pvalue(simultaneous=True)
    assert ((adjusted < 1 - level) == ((low > 0) | (high < 0))).all()
    assert (adjusted >= plain).all()
    assert (adjusted < 1.1 * len(plain) * plain).all()  # Bonferroni's bound, up to noise


def test_a_user_in_two_arms_is_one_unit():
    """Each user's two values differ by a small amount, which only pairing can see."""
    rng = np.random.default_rng(0)
    before, gain = 100 * rng.normal(size=50), rng.normal(size=50)
    user, arm = np.tile(np.arange(50), 2), np.repeat(["A", "B"], 50)
    table = {"user": user, "arm": arm, "y": np.append(before, before + gain)}
    change = by_user(table, "mean", paired=True, rng=1).contrast("A")["B"]
    assert change.n_units == 50
    assert_error(change, gain.std() / np.sqrt(50))


@quiet
@pytest.mark.parametrize("how", ["sum", "mean", "any"])
@pytest.mark.parametrize("statistic", ["mean", "std", bw.stats.quantile(0.95)])
@pytest.mark.parametrize("arm", [EVENTS.arm, EVENTS.views > 3], ids=["nested", "spanning"])
def test_a_metric_per_user_stands_beside_one_per_event(how, statistic, arm):
    table = EVENTS.assign(arm=arm)
    both = {"user": (bw.stats.per_cluster(how, statistic), "revenue"), "event": ("mean", "ms")}
    beside = by_user(table, both, rng=1)
    twice = {"user": statistic, "again": statistic}  # so that it draws weights too
    alone = by_user(table, twice, columns="revenue", per_cluster=how, rng=1)["user"]
    assert beside["user"].replicates == pytest.approx(alone.replicates)
    assert np.allclose(beside["user"].confidence_interval(), alone.confidence_interval())
    assert beside["event"].estimate == pytest.approx(table.groupby("arm").ms.mean())


def test_a_metric_per_user_needs_users():
    with pytest.raises(ValueError, match="needs cluster"):
        bw.bootstrap(EVENTS, bw.stats.per_cluster("sum"), columns="revenue")


def test_the_command_takes_several_metrics():
    table = EVENTS.rename(columns={"revenue": "Value of order"})
    flags = ["--by", "arm", "--cluster", "user", "--baseline", "a", "--format", "json"]
    metrics = ["--metric", "mean of sum of value of order", "--metric", "ratio of clicks,views"]
    arguments = ["interval", "-", *flags, *metrics]
    outcome = CliRunner().invoke(app, arguments, input=table.to_csv(index=False))
    arms = EVENTS.groupby("arm")
    totals = arms.sum()
    values = np.column_stack([totals.revenue / arms.user.nunique(), totals.clicks / totals.views])
    estimates = [row["estimate"] for row in json.loads(outcome.stdout)]
    assert estimates == pytest.approx((values[1:] - values[0]).ravel())
