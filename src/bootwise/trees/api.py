"""The entry points: check the call, pick measure and builder, run, wrap."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.containers import wrap
from bootwise.data.table import Table, check_aligned
from bootwise.engine.run import check_count
from bootwise.engine.runner import Runner
from bootwise.messages import choose, counted, warn
from bootwise.schemes.streams import Seed, resolve_seed
from bootwise.trees.alignment import check_alphabet, read_alignment, units_of_sites
from bootwise.trees.builders import BUILDERS, Builder, Joining, UserBuilder
from bootwise.trees.forest import Forest
from bootwise.trees.measures import Measure, Resampled, UserDistance
from bootwise.trees.result import TreeSupport
from bootwise.trees.sequence_distances import MODELS, SequenceDistance
from bootwise.trees.study import Study, on_the_data
from bootwise.trees.table_distances import METRICS
from bootwise.trees.taxa import MAX_TAXA, Taxa, check_names
from bootwise.trees.tree import Tree
from bootwise.trees.tree_sources import one_tree, parsed_trees

Function = Callable[..., Any]

_FEW_BLOCKS = 10


def support(
    alignment: Any,
    *,
    distance: str | Function | None = "auto",
    builder: str | Function = "nj",
    gaps: str = "pairwise",
    alphabet: str = "auto",
    block: Any = "site",
    tree: Any = None,
    rooted: bool | None = None,
    n_resamples: int = 1000,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TreeSupport:
    """Build a tree from aligned sequences, and find how sure each of its groups is.

    Parameters
    ----------
    alignment : path, Biopython alignment or records, or dict from names to sequences
        A file, or its text, may be FASTA, PHYLIP, NEXUS or Clustal, and needs Biopython.
    distance : {"auto", "p", "jc69", "k80", "tn93"}, callable or None
        ``"auto"`` is ``"k80"`` for DNA and RNA, and otherwise ``"p"``, the share of sites that
        differ. A function takes an array of upper-case letters, [taxon, site], and returns a
        square or condensed matrix. None hands the sequences to your own `builder`.
    builder : str or callable
        ``"nj"`` (neighbour joining) gives an unrooted tree; ``"upgma"`` and the names of SciPy's
        linkages give a rooted one. A function takes ``(distances, names)``, or with
        ``distance=None`` a dict of sequences, and returns Newick text, a Biopython tree or a
        linkage matrix.
    gaps : {"pairwise", "complete"}
        Leave a site with a gap or an ambiguous letter out of the pairs it affects, or of all.
    alphabet : {"auto", "dna", "rna", "protein", "discrete"}
    block : "site", "codon", int, dict or array_like
        What is drawn whole: runs of this many sites, genes as ``{name: range(start, stop)}``, or
        the sites that share a label.
    tree : path, Newick text or Biopython tree, optional
        Give the support for this tree's groups, in place of the tree built from the data.
    rooted : bool, optional
        Whether your own builder's trees have a root. By default only a linkage matrix has.
    n_resamples, rng, n_jobs, progress
        As for `bootwise.bootstrap`.

    Returns
    -------
    TreeSupport

    Examples
    --------
    >>> import bootwise as bw
    >>> sequences = {
    ...     "human": "ACGTACGTAC" * 9, "chimp": "ACGTACGTAT" * 9,
    ...     "mouse": "ACGTTCGAAC" * 9, "rat": "GCGTTCGAAC" * 9,
    ... }
    >>> result = bw.trees.support(sequences, distance="p", rng=1)
    >>> result.support(["mouse", "rat"])
    1.0
    >>> result.to_newick(outgroup="rat")
    '(rat:0.1,mouse:0,(human:0,chimp:0.1)100:0.2);'
    """
    count, seed = check_count(n_resamples, 2), resolve_seed(rng)
    runner = Runner(n_jobs, progress)
    complete = choose("gaps", gaps, ("pairwise", "complete")) == "complete"
    alphabet = check_alphabet(alphabet)
    if distance is None and not callable(builder):
        raise ValueError("distance=None hands the sequences to a builder function of your own.")
    if not callable(builder):
        builder = choose("builder", builder, BUILDERS)
    data = read_alignment(alignment)
    units, unit = units_of_sites(block, data.n_sites)
    measure: Measure
    if distance is None or callable(distance):
        if complete:
            raise ValueError(
                "gaps applies to the built-in distances. Your function sees all sites."
            )
        letters = data.letters.view("S1").astype("U1")
        measure = (
            Resampled(letters, units)
            if distance is None
            else UserDistance(distance, letters, units)
        )
    else:
        alphabet = data.guess_alphabet() if alphabet == "auto" else alphabet
        measure = SequenceDistance(
            data.codes(alphabet), units, _model(distance, alphabet), complete=complete
        )
    study = _study(measure, builder, data.names, rooted, unit, seed, runner)
    if unit in ("block", "gene") and measure.n_units < _FEW_BLOCKS:
        warn(
            f"Resamples of only {counted(measure.n_units, unit)} vary too little, so a group can "
            "get full support by chance. Resample sites or shorter blocks too."
        )
    if tree is None:
        return TreeSupport(study.builder.tree, study.forest(count), study, _title(study))
    given = one_tree(tree, "The tree").on(study.builder.taxa)
    return TreeSupport(given, study.forest(count), study, f"Given tree, against {_title(study)}")


def cluster_support(
    table: Any,
    *,
    objects: str = "columns",
    metric: str | Function = "correlation",
    linkage: str | Function = "average",
    names: Sequence[Hashable] | None = None,
    au: bool = True,
    n_resamples: int = 1000,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> TreeSupport:
    """Cluster the columns of a table, and find how sure each cluster is by resampling its rows.

    This is the job of R's pvclust. SciPy clusters rows instead: for that, pass ``objects="rows"``.

    Parameters
    ----------
    table : frame, two-dimensional array, or dict of columns
        Numbers. A missing value is left out of the pairs that it affects.
    objects : {"columns", "rows"}
        What is clustered. The other axis holds the features, which are resampled.
    metric : {"correlation", "abs-correlation", "cosine", "euclidean", "cityblock"} or callable
        A function takes an array [object, feature], and returns a square or condensed matrix.
    linkage : str or callable
        As `builder` in `support`.
    names : sequence, optional
        Of the objects. By default the column names, a pandas index, or positions.
    au : bool
        Whether to work out the AU value of each cluster now, and show it beside the support.
        That takes ten times as long.
    n_resamples, rng, n_jobs, progress
        As for `bootwise.bootstrap`.

    Returns
    -------
    TreeSupport
        Its ``linkage`` is SciPy's matrix.

    Examples
    --------
    >>> import bootwise as bw
    >>> clusters = bw.trees.cluster_support(bw.datasets.scor(), rng=1)
    >>> clusters.linkage.shape
    (4, 4)
    """
    count, seed = check_count(n_resamples, 2), resolve_seed(rng)
    runner = Runner(n_jobs, progress)
    noun = choose("objects", objects, ("columns", "rows")).removesuffix("s")
    if not callable(metric):
        metric = choose("metric", metric, METRICS)
    if not callable(linkage):
        linkage = choose("linkage", linkage, BUILDERS)
    if isinstance(table, Mapping):
        roles = [f"Column {name!r}" for name in table]
        containers = list(map(wrap, table.values(), roles))
        check_aligned(zip(roles, containers, strict=True))
        columns = Table(containers, list(table))
    else:
        columns = Table([wrap(table, "table")])
    labels, values = _objects(columns, noun, names)
    if isinstance(metric, str):
        measure = METRICS[metric](values, metric)
    else:
        measure = UserDistance(metric, values, np.arange(values.shape[1]))
    unit = "row" if noun == "column" else "column"
    study = _study(measure, linkage, labels, None, unit, seed, runner)
    title, shown = (
        f"Clusters of {noun}s, {_title(study)}",
        ("support", "au") if au else ("support",),
    )
    result = TreeSupport(
        study.builder.tree, study.forest(count), study, title, shown, columns.backend
    )
    if au:
        result.measure("au")
    return result


def support_from_trees(trees: Any, tree: Any = None, *, rooted: bool = False) -> TreeSupport:
    """Count groups in replicate trees from another program, such as IQ-TREE or RAxML.

    Parameters
    ----------
    trees : path, Newick text, or a collection of Newick texts or Biopython trees
    tree : path, Newick text or Biopython tree, optional
        The tree whose groups get a support. By default the majority consensus.
    rooted : bool
        Count clades below the root as written. By default the root is ignored.

    Examples
    --------
    >>> import bootwise as bw
    >>> trees = ["((a,b),c,(d,e));", "(e,d,(c,(b,a)));", "((a,c),b,(d,e));"]
    >>> bw.trees.support_from_trees(trees).to_newick()
    '(c,(a,b)66.67,(d,e)100);'
    """
    parsed = parsed_trees(trees, "Tree")
    if (first := next(parsed, None)) is None:
        raise ValueError("Found no trees to count.")
    taxa = Taxa(check_names(sorted(first.leaves), "leaf name"), bool(rooted))
    given = None if tree is None else one_tree(tree, "The tree").on(taxa)
    parents = [each.on(taxa).nesting().parents() for each in chain([first], parsed)]
    result = TreeSupport(
        given or Tree(taxa, {}), Forest(taxa, np.array(parents)), None, "Given tree"
    )
    return result.consensus() if given is None else result


def _model(distance: str, alphabet: str) -> str:
    model = choose("distance", distance, ("auto", *MODELS))
    if model == "auto":
        return "k80" if alphabet == "dna" else "p"
    if model != "p" and alphabet != "dna":
        raise ValueError(
            f"The {model} distance is for DNA and RNA, but the alphabet is {alphabet}. Use "
            "distance 'p', or name the alphabet if that is wrong."
        )
    return model


def _study(
    measure: Measure,
    builder: str | Function,
    names: tuple[Hashable, ...],
    rooted: bool | None,
    unit: str,
    seed: int,
    runner: Runner,
) -> Study:
    observed = on_the_data(measure, names)
    chosen: Builder
    if callable(builder):
        chosen = UserBuilder(builder, names, observed, rooted)
    else:
        chosen = Joining(builder, names, observed)
    if rooted not in (None, chosen.taxa.rooted):
        kind = "a rooted" if chosen.taxa.rooted else "an unrooted"
        raise ValueError(f"{builder!r} builds {kind} tree. rooted is for a builder of your own.")
    return Study(measure, chosen, observed, unit, seed, runner)


def _title(study: Study) -> str:
    builder = study.builder.name
    kind = f"{builder.upper()} tree" if builder in ("nj", "upgma") else f"{builder} linkage"
    if not study.builder.compiled:
        kind = "custom tree"
    return f"{kind} of {study.measure.name}{' distances' * (study.observed.ndim == 1)}"


def _objects(
    table: Table, noun: str, names: Sequence[Hashable] | None
) -> tuple[tuple[Hashable, ...], Floats]:
    """Their names, and values[object, feature]."""
    other = "row" if noun == "column" else "column"
    sizes = {"column": len(table.names), "row": table.n_rows}
    if sizes[noun] > MAX_TAXA:
        raise ValueError(
            f"At most {MAX_TAXA:,} {noun}s can be clustered, not {sizes[noun]:,}. To cluster the "
            f"{other}s, pass objects='{other}s'."
        )
    if names is None:
        native = table.containers[0].native
        index = native.index.tolist() if hasattr(native, "iloc") else range(table.n_rows)
        names = table.names if noun == "column" else index
    if len(names) != sizes[noun]:
        raise ValueError(f"There are {len(names):,} names for {counted(sizes[noun], noun)}.")
    labels = check_names(names.tolist() if hasattr(names, "tolist") else list(names), noun)
    if sizes[other] < 2:
        raise ValueError(f"Need at least 2 {other}s to resample, but the table has {sizes[other]}.")
    for name in table.names:
        if not table.is_numeric(name):
            raise TypeError(
                f"Column {name!r} does not hold numbers. Drop it. If it names the rows, "
                "pass its values as names=."
            )
    values = np.array([table.numbers(name) for name in table.names])
    values = values if noun == "column" else values.T.copy()
    for flags, fault in (
        (np.isinf(values).any(1), "an infinite value"),
        (np.isnan(values).all(1), "no values"),
    ):
        if flags.any():
            raise ValueError(f"The {noun} {labels[flags.argmax()]!r} has {fault}. Fix or drop it.")
    return labels, values
