"""The `graphnmf links` command."""

import click

from graphnmf.cli.command import CommandContext, define_command
from graphnmf.cli.flags import SPLITS_FLAG, Flag, build_count_flag
from graphnmf.cli.terminal import fit_with_progress, log_lines, log_table
from graphnmf.evaluation.baselines import describe_duplicates
from graphnmf.evaluation.precision_curve import ASSUMPTIONS
from graphnmf.evaluation.protocol import list_runs
from graphnmf.evaluation.splits import tuned_by
from graphnmf.fitting.model import run_steps
from graphnmf.formatting import format_list
from graphnmf.links.evaluation import make_model_split, pool_assessments, run_holdout
from graphnmf.links.predictor import DIRECTIONS
from graphnmf.links.simple_baselines import average_baselines, evaluate_baselines
from graphnmf.network.relations import count_relations


@define_command(
    "links",
    build_count_flag("top", 20, "The number of links to list."),
    Flag("--node", help="List only this node's predicted links."),
    Flag(
        "--direction",
        type=click.Choice(DIRECTIONS),
        default="out",
        help="With --node: list the links from it (out) or to it (in). [default: out]",
    ),
    Flag(
        "--per-node",
        type=click.IntRange(1),
        metavar="N",
        help="List the top N links of every node, instead of --top.",
    ),
    Flag("--evaluate", is_flag=True, help="Also run a holdout test; adds held-out precision."),
    Flag("--compare", is_flag=True, help="Also evaluate every method on held-out links."),
    SPLITS_FLAG,
    evaluation="Write the means and standard deviations; implies --evaluate.",
    comparison="Write the comparison table; implies --compare.",
)
def predict_links(
    context: CommandContext,
    top: int,
    node: str | None,
    direction: str,
    per_node: int | None,
    evaluate: bool,
    compare: bool,
    splits: int,
) -> None:
    """Predict missing links, each with its supporting paths."""
    if per_node and node is not None:
        raise click.UsageError("--per-node lists every node; for one, use --node with --top.")
    if direction == "in" and node is None:
        raise click.UsageError("--direction in requires --node.")
    network, protocol = context.network, context.settings.build_protocol()
    model = fit_with_progress(context.settings.model(), tuned_by(network, protocol.split))
    if model.relation is None and (relations := count_relations(network)):
        log_lines(f"Predicted any relation. --predict takes one of {format_list(relations, 12)}.")
    hit_rates, assessments, baselines = None, [], []
    if evaluate or "evaluation" in context.output_paths:
        with context.defer_errors():
            for clone, run in list_runs(model, protocol, splits):
                split = make_model_split(clone, network, run)
                baselines.append(evaluate_baselines(split))
                assessments.append(run_steps(run_holdout(clone, split)))
            hit_rates = pool_assessments(assessments)
    if per_node:
        table = model.top_links_per_node(per_node)
    else:
        # The curve of a node split applies to no row: `predictions` runs its own cold-start test.
        curve = (
            hit_rates.head(0) if hit_rates is not None and protocol.split == "node" else hit_rates
        )
        table = model.predictions(top, node, curve, direction)
    context.write_result(table, predicted=table)
    context.write_fit_outputs(model)
    if hit_rates is not None:
        rows, first = (assessment.row for assessment in assessments), assessments[0]
        context.run_evaluation(splits, *rows, baselines=average_baselines(baselines))
        log_lines(*filter(None, [describe_duplicates(first.duplicate_relations)]))
        if not hit_rates.empty:
            log_lines(
                f"Held-out precision by rank, with a 95% interval. {ASSUMPTIONS[first.split]}"
            )
            log_table(hit_rates)
        if node is not None and model.is_cold_[network.positions([node])[0]]:
            log_lines(model.assess_cold_start(node, direction).in_words)
    if compare or "comparison" in context.output_paths:
        context.run_comparison(splits)
