"""A plain-language summary of one model's row in a comparison table."""

import pandas as pd

from graphnmf.evaluation.baselines import (
    DEGREE_BASELINE,
    RANDOM_BASELINE,
    RANKING_MEASURES,
    describe_baselines,
    describe_test_result,
)
from graphnmf.metapaths.baselines import L3_BASELINE, SINGLE_PATH_BASELINES
from graphnmf.metapaths.evaluation import MANUAL_WEIGHTS, WEIGHTINGS
from graphnmf.metapaths.model import MultiWPathSim
from graphnmf.metapaths.supervised.retrieval import can_rank_all_sources
from graphnmf.schema.notation import format_chain


def describe_model_result(model: MultiWPathSim, comparison: pd.DataFrame) -> str:
    """Describe the target relation and the test result of the fitted `model`.

    `comparison` is a table from `graphnmf.compare`. Return "" if it has no link-prediction result.
    """
    rows = comparison.set_index("method")
    methods = {weighting: method for method, weighting in WEIGHTINGS.items()}
    method = MANUAL_WEIGHTS if model.has_manual_weights else methods[model.weighting_]
    row = rows.loc[method].to_dict()
    if model.target_relation_ is None or pd.isna(row.get("hidden")):
        return ""
    row["chance_precision"] = rows.loc[RANDOM_BASELINE, "precision"]
    row |= {f"degree_{name}": rows.loc[DEGREE_BASELINE, name] for name in RANKING_MEASURES}
    baselines = rows.loc[[L3_BASELINE, *SINGLE_PATH_BASELINES]].to_dict("index")
    schema, path = model.schema_, model.target_relation_.path
    text = f"Link to predict: {format_chain(schema, path)}. "
    text += f"{describe_test_result(row)} {describe_baselines(row, baselines)}"
    if not can_rank_all_sources(schema, path.endpoints):
        text += f" Only a sample of the nodes of type {path.source} with a test link is ranked."
    return text
