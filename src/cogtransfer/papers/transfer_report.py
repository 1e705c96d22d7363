"""The report of Malloy et al.'s simulations."""

import numpy as np

from cogtransfer.families.bandit.figures import block_figure, metric_figure
from cogtransfer.families.bandit.metrics import metrics_table
from cogtransfer.papers.transfer import LEVEL, TransferStudy
from cogtransfer.report.heldout import heldout_section
from cogtransfer.report.page import Listing, Picture, Section

FIGURES = {"frl": 2, "cucb": 3, "ibl": 4, "cc-rl": 6}


def transfer_sections(study: TransferStudy) -> list[Section]:
    design, scores, claims = study.design, study.scores, study.claims
    agents = scores["random"].shape[1]
    conditions = np.repeat(design.condition_names, agents).tolist()
    names = [str(index) for index in range(len(conditions))]
    metrics = {
        model: metrics_table(design, names, conditions, own) for model, own in scores.items()
    }
    method = (
        f"{agents:,} agents for each model and condition, with parameters drawn from the priors. "
        "Some equations cannot run as printed, so these are results for our reading of the models. "
        "Claims are tested on stages 2 and 3, with 95% intervals from resampling agents. A change "
        f"within ±{LEVEL} counts as none."
    )
    scales = (
        "The conditions pay differently, so even a random chooser shows differences in reward and "
        "in the paper's adjusted reward. Gain over chance removes them."
    )
    on_scale = claims.select("claim", "holds", "evidence")
    over_chance = claims.select("claim", holds="holds_over_chance", evidence="evidence_over_chance")
    pictures = [
        Picture(
            f"malloy-figure-{number}-{model}",
            f"Figure {number}: {model.upper()} by block, beside a random chooser.",
            block_figure(metrics[model], metrics["random"]),
        )
        for model, number in FIGURES.items()
    ]
    caption = "Figure 7: CC-RL's jumpstart, episodic and asymptotic performance."
    figure = metric_figure(metrics["cc-rl"], metrics["random"])
    return [
        Section(
            "Malloy et al.: the five claims",
            [
                method,
                scales,
                Listing("On the paper's adjusted reward", on_scale),
                Listing("On gain over chance", over_chance),
            ],
        ),
        Section(
            "Malloy et al.: simulated performance",
            [*pictures, Picture("malloy-figure-7-cc-rl", caption, figure)],
        ),
        heldout_section(
            study.tables, study.people, "Malloy et al.: predicting choices", study.whose
        ),
    ]
