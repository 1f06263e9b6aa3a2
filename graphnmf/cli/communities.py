"""The `graphnmf communities` command."""

from functools import partial

from graphnmf.cli.command import (
    GRAPH_FORMATS,
    TABLE_FORMATS,
    CommandContext,
    OutputSpec,
    define_command,
)
from graphnmf.cli.flags import SPLITS_FLAG, Flag
from graphnmf.cli.terminal import fit_with_progress, log_lines, log_measures, show_progress
from graphnmf.communities import MNMF, embedding_scores, fit_scores
from graphnmf.communities.analysis.associations import (
    ASSOCIATION_METHOD,
    compute_attribute_associations,
)
from graphnmf.communities.analysis.node_metrics import (
    attach_node_metrics,
    compute_node_metrics,
    describe_node_metrics,
)
from graphnmf.communities.analysis.tracking import PeriodComparison, iter_period_steps
from graphnmf.errors import InputError
from graphnmf.experiment import community_exports as exports
from graphnmf.fitting.model import StepDriver

MAX_LOGGED_EVENTS = 20


@define_command(
    "communities",
    Flag("--node", help="List this node's nearest neighbours in the embedding instead."),
    Flag("--evaluate", is_flag=True, help="Also score the embedding against the class labels."),
    Flag("--compare", is_flag=True, help="Also score Louvain and spectral clustering."),
    Flag("--roles", is_flag=True, help="Add each node's centralities and participation."),
    Flag(
        "--periods",
        metavar="TEXT",
        help="Also track the communities over a number of periods, or over periods such as "
        "2010..2014,2015..2019. The figure then shows the periods.",
    ),
    SPLITS_FLAG,
    out=OutputSpec("Write the result.", (*TABLE_FORMATS, *GRAPH_FORMATS, "gmt")),
    summary="Write each community's name, size, cohesion and central members.",
    scales="Write the resolution scan: the description-length gain at each resolution.",
    associations="Write each node column's assortativity and association with the communities.",
    tracking="Write each node's community in each period; implies --periods 2.",
    events="Write the births, deaths, splits and merges; implies --periods 2.",
    soft_memberships="Write each node's soft membership in each community.",
    embedding="Write the node embedding.",
    community_vectors="Write the communities' vectors.",
    comparison="Write the comparison table; implies --compare.",
    members=OutputSpec("Write a list of members for each community.", ("zip",)),
    vos_map=OutputSpec("Write a map for VOSviewer.", ("txt",)),
    vos_network=OutputSpec("Write a network file for VOSviewer.", ("txt",)),
)
def detect_communities(
    context: CommandContext,
    node: str | None,
    evaluate: bool,
    compare: bool,
    roles: bool,
    periods: str | None,
    splits: int,
) -> None:
    """Detect communities with M-NMF."""
    model: MNMF = fit_with_progress(context.settings.model(), context.network)
    model = model.renamed(context.settings.names, missing_ok=True)
    log_measures(fit_scores(model) | {"resolution": model.resolution_})
    log_lines(f"Null-model test: {model.verdict_}. {model.verdict_reason_}")
    if model.is_undivided:
        log_lines("The network is not partitioned. Add --resolution 1 to force a partition.")
    metrics = compute_node_metrics(model) if roles else None
    node_columns = attach_node_metrics(model.build_node_columns().rename_axis("id"), metrics)
    if context.out_format == "gmt":
        context.write_bytes("out", partial(exports.serialize_gmt, model))
    else:
        table = model.memberships() if node is None else model.neighbours(node)
        context.write_result(attach_node_metrics(table, metrics), node_columns=node_columns)
    context.write_tables(
        summary=model.summary,
        scales=lambda: model.scales_,
        associations=partial(compute_attribute_associations, model),
        soft_memberships=model.build_membership_table,
        embedding=model.build_embedding_table,
        community_vectors=model.build_community_vector_table,
    )
    context.write_bytes("members", partial(exports.serialize_member_lists, model))
    context.write_bytes(
        "vos_map",
        lambda: exports.serialize_vosviewer_map(model, scores=context.add_stability(node_columns)),
    )
    context.write_bytes("vos_network", partial(exports.serialize_vosviewer_network, model))
    tracked = _track_periods(context, periods)
    analyses = [
        describe_node_metrics(model.network_) if roles else "",
        ASSOCIATION_METHOD if "associations" in context.output_paths else "",
        tracked.describe_method() if tracked else "",
    ]
    draws_periods = context.figure_options.get("kind", "partitions") == "partitions"
    context.write_fit_outputs(
        model, analyses, tracked.sequence if tracked and draws_periods else None
    )
    if evaluate:
        try:
            log_measures(embedding_scores(model))
        except InputError as error:
            log_lines(f"The embedding is not scored. {error}")
    if compare or "comparison" in context.output_paths:
        context.run_comparison(splits)


def _track_periods(context: CommandContext, periods: str | None) -> PeriodComparison | None:
    """Compare the periods if any flag asks for it, log the events, and write their tables."""
    if periods is None and not context.output_paths.keys() & {"tracking", "events"}:
        return None
    with context.defer_errors():
        steps = iter_period_steps(context.settings.model(), context.network, periods or 2)
        for _ in show_progress(driver := StepDriver(steps), unit=" steps", desc="Periods"):
            pass
        result = driver.result
        log_lines(f"Periods: {', '.join(result.sequence.titles)}. {result.describe_events()}")
        for event in result.events.query("significant").head(MAX_LOGGED_EVENTS).itertuples():
            log_lines(f"{event.period}: {event.description}.")
        context.write_tables(tracking=result.memberships, events=lambda: result.events)
        return result
    return None
