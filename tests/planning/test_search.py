"""Design search: its score, its constraints and its gain."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import cogtransfer
from cogtransfer.bandit.models import frl
from cogtransfer.core.family import find_family
from cogtransfer.planning.design_search import separations


def variants(name, count=200):
    design = original = cogtransfer.load_design(name)
    random, found = np.random.default_rng(0), []
    for _ in range(count):
        if fields := find_family(design.family).vary(design, original, random):
            found.append(design := design.model_validate(fields))
    assert len(found) > 5
    return found


@pytest.mark.parametrize("name", ["joint-structure", "ambiguous-structure"])
def test_grid_variants_are_balanced_and_within_budget(name):
    for design in variants(name):
        assert design.n_trials <= cogtransfer.load_design(name).n_trials
        for condition in design.condition_names:
            contexts = design.contexts_in(condition)
            for stage in ("train", "test"):
                parts = [part for part in design.parts if part.stage == stage]
                trials = [contexts[c] for part in parts for c in Counter(part.trials).elements()]
                for field, choices in (("goal", design.goals), ("mapping", design.mappings)):
                    counts = Counter(getattr(context, field) for context in trials)
                    assert set(counts.values()) == {len(trials) / len(choices)}


def test_bandit_variants_stay_within_their_bounds():
    designs = variants("feature-transfer")
    assert len({design.blocks for design in designs}) > 1
    for design in designs:
        assert design.n_trials <= 270
        assert 3 <= design.blocks <= 12
        assert all(8 <= stage.trials <= 30 for stage in design.stages)
        assert 1 <= design.reward.bonus <= 4
        assert 0.5 <= design.reward.noise_sd <= 2


def test_separation_is_the_squared_distance_without_the_bias_of_noise():
    design, random = cogtransfer.load_design("ambiguous-structure"), np.random.default_rng(0)
    means = np.array([[0, 0, 0], [0, 0, 0], [1.0, 0, 2]])[:, None, None]
    found = [
        separations(design, random.normal(means, [1, 1, 4], (3, 1, 100, 3))) for _ in range(400)
    ]
    assert np.mean(found, axis=0) == pytest.approx([0, 1.25, 1.25], abs=0.05)


@pytest.mark.slow
def test_the_winner_is_better_on_fresh_seeds_and_runs_unchanged(tmp_path):
    models = ["joint", "independent", "meta"]
    result = cogtransfer.search(
        "ambiguous-structure", models, candidates=32, participants=80, out=tmp_path
    )
    fresh = result["confirmation"]
    assert (
        fresh.filter(design="best")["separation"].min()
        > fresh.filter(design="original")["separation"].min()
    )
    assert result["candidates"]["winner"].sum() == 1
    table = cogtransfer.simulate(tmp_path / "best.toml", "flat", participants=1).table
    assert table["trial"].max() == 150


def test_when_the_original_wins_it_is_said_and_listed_once(tmp_path):
    """No design separates a model from its twin, so no variant can beat the original."""
    twins = [frl.model, replace(frl.model, name="twin")]
    result = cogtransfer.search(
        "feature-transfer", twins, candidates=2, participants=10, out=tmp_path
    )
    assert "No variant that was tried beat the original" in result.findings[0]
    assert "do not clearly separate frl vs twin" in result.findings[1]
    assert result["confirmation"]["design", "participants"].rows() == [("original", None)]
    assert "The best design" not in result.path.read_text(encoding="utf-8")
    original, best = map(cogtransfer.load_design, ["feature-transfer", tmp_path / "best.toml"])
    assert (best.blocks, best.stages, best.reward) == (6, original.stages, original.reward)
