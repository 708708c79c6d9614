"""A job's replicates, and what can be had later by replaying its seeded resamples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Floats, read_only
from bootwise.engine import machine
from bootwise.engine.errors import observed_errors, replay_errors, replication_with_errors
from bootwise.engine.job import Job
from bootwise.messages import counted
from bootwise.stats.base import Term

_BYTES_PER_REPLICATE = 48  # the value and its error, sorted copies, and the array handed out


@dataclass(frozen=True, eq=False)
class Run:
    job: Job
    with_errors: frozenset[Term]  # the terms whose errors are recorded in the same pass
    recorded: Floats  # [0, output, b] holds replicates; [1], if there are any, errors

    @classmethod
    def empty(cls, job: Job, with_errors: frozenset[Term]) -> "Run":
        return cls(job, with_errors, np.empty((1 + bool(with_errors), len(job.estimate), 0)))

    @property
    def replicates(self) -> Floats:
        replicates: Floats = self.recorded[0]
        return replicates

    @cached_property
    def from_weights(self) -> Floats:
        if not self.job.draws_directly:
            return self.replicates
        out = np.empty(self.replicates.shape)
        self.job.runner.run([self.job.evaluation(self.job.sampler, out)])
        return out

    @cached_property
    def _studentized(self) -> dict[Term, tuple[Floats, Floats]]:
        return {}

    def studentized(self, output: int) -> tuple[Floats, Floats, float]:
        """Replicates, their errors, and the estimate's error.

        Where the run took a shortcut, these are other replicates than its own, of the same law.
        """
        job, term = self.job, self.job.term_of[output]
        outputs = job.outputs_of[term]
        if term not in self._studentized:
            both = self.recorded[:, outputs.start : outputs.stop]
            own = observed_errors(job, term, both[0])
            if term not in self.with_errors:
                both = replay_errors(job, term, both.shape[-1])
            self._studentized[term] = both, own
        both, own = self._studentized[term]
        row = output - outputs.start
        return both[0, row], both[1, row], float(own[row])

    @cached_property
    def scores(self) -> Floats:
        """(parameters, resamples) under a parametric model."""
        model = self.job.model
        assert model is not None

        def compute(start: int, stop: int) -> Floats:
            return model.scores(model.draw(start, stop))

        out = np.empty((len(compute(0, 1)), self.replicates.shape[1]))
        self.job.runner.run([self.job.work(compute, out, model.width)])
        return out


def extended(runs: Sequence[Run], count: int) -> list[Run]:
    """The runs with `count` more resamples each."""
    done = runs[0].recorded.shape[-1]
    check_memory(done + count, sum(len(run.job.estimate) for run in runs))
    outs = [np.empty((*run.recorded.shape[:2], done + count)) for run in runs]
    works = []
    for run, out in zip(runs, outs, strict=True):
        out[..., :done] = run.recorded
        works.append(
            replication_with_errors(run.job, run.with_errors, out, done)
            if run.with_errors
            else run.job.replication(out[0], done)
        )
    runs[0].job.runner.run(works)
    return [replace(run, recorded=read_only(out)) for run, out in zip(runs, outs, strict=True)]


def check_count(count: Any, least: int) -> int:
    if isinstance(count, bool) or not isinstance(count, Real) or count % 1 or count < least:
        raise ValueError(f"n_resamples must be a whole number of at least {least}, not {count!r}.")
    return int(count)  # type: ignore[call-overload]


def check_memory(n_resamples: int, n_components: int) -> None:
    most = machine.memory() // (_BYTES_PER_REPLICATE * n_components)
    if n_resamples > most:
        needed = n_resamples * n_components * _BYTES_PER_REPLICATE / 1e9
        raise ValueError(
            f"n_resamples={n_resamples:,} would need {needed:,.0f} GB of memory for "
            f"{counted(n_components, 'component')}. At most {most:,} fit here, and 9999 are "
            "usually enough."
        )
