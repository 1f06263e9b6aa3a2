"""The `graphnmf metapaths` command."""

import pandas as pd

from graphnmf.cli.command import CommandContext, define_command
from graphnmf.cli.flags import SPLITS_FLAG, Flag, build_count_flag
from graphnmf.cli.terminal import fit_with_progress, log_lines, log_table
from graphnmf.evaluation.baselines import describe_duplicates
from graphnmf.evaluation.precision_curve import ASSUMPTIONS
from graphnmf.evaluation.protocol import list_runs
from graphnmf.experiment.evaluation import aggregate_runs
from graphnmf.fitting.model import run_steps
from graphnmf.metapaths import MultiWPathSim, with_hit_rates
from graphnmf.metapaths.calibration import Calibration, compute_hit_rates
from graphnmf.metapaths.evaluation import evaluate_with_holdout

MAX_PRINTED_PATHS = 12


@define_command(
    "metapaths",
    build_count_flag("top", 10, "The number of similar nodes to list per node."),
    Flag("--node", help="List only this node's matches, with each meta-path's contribution."),
    Flag("--new-only", is_flag=True, help="Exclude the pairs that are already linked."),
    Flag("--evaluate", is_flag=True, help="Also score on held-out links and class labels."),
    Flag("--compare", is_flag=True, help="Also score each weighting and single-path baseline."),
    SPLITS_FLAG,
    weights="Write the meta-paths, with their instances, probabilities and weights.",
    comparison="Write the comparison table; implies --compare.",
)
def find_similar_nodes(
    context: CommandContext,
    top: int,
    node: str | None,
    new_only: bool,
    evaluate: bool,
    compare: bool,
    splits: int,
) -> None:
    """List the most similar nodes, along meta-paths."""
    model: MultiWPathSim = fit_with_progress(context.settings.model(), context.network)
    log_lines(*model.notes_)
    kept = model.paths_[model.paths_["kept"]]
    log_lines(f"Kept {len(kept)} of {len(model.paths_)} meta-paths. The largest weights:")
    largest = kept.nlargest(MAX_PRINTED_PATHS, "weight")
    log_lines(*(f"  {row.weight:.3f}  {row.meaning}" for row in largest.itertuples()))
    rates = None
    if evaluate:
        with context.defer_errors():
            rates = _run_evaluation(context, model, splits, top)
    if context.is_graph_output:
        pairs = model.top_pairs(top, None if node is None else [node], new_only)
        context.write_result(pairs, predicted=pairs)
    else:
        if node is None:
            table = model.top_similar(top, new_only=new_only)
        else:
            table = model.explain_scores(node, top, new_only)
        context.write_result(with_hit_rates(table, rates))
    context.write_tables(weights=lambda: model.paths_)
    context.write_fit_outputs(model)
    if compare or "comparison" in context.output_paths:
        context.run_comparison(splits)


def _run_evaluation(
    context: CommandContext, model: MultiWPathSim, n_splits: int, top: int
) -> pd.DataFrame | None:
    """Log the evaluation, and return the held-out precision by rank if it applies to the list."""
    rows, baseline_rows = [], []
    calibrations: list[Calibration] = []
    for clone, run in list_runs(model, context.settings.build_protocol(), n_splits):
        row, holdout = run_steps(evaluate_with_holdout(clone, context.network, run))
        rows.append(row)
        if holdout:
            baselines = run_steps(holdout.evaluate_baselines())
            baseline_rows += [{"method": name, **result} for name, result in baselines.items()]
            calibrations += filter(None, [Calibration.from_holdout(holdout, model.schema_)])
    means = aggregate_runs(pd.DataFrame(baseline_rows or {"method": []})).to_dict("index")
    context.run_evaluation(n_splits, *rows, baselines={str(k): v for k, v in means.items()})
    if holdout and holdout.retrieval.duplicate_relations:
        log_lines(describe_duplicates(holdout.retrieval.duplicate_relations))
    if (rates := run_steps(compute_hit_rates(calibrations, top))) is None:
        return None
    split = calibrations[0].split
    log_lines(f"Held-out precision by rank, with a 95% interval. {ASSUMPTIONS[split]}")
    log_table(rates)
    # The curve of a cold start does not apply to the list, whose nodes have known links.
    return None if split == "node" else rates
