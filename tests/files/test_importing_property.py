"""Whatever a lab's habits, a draft gives the true table or asks. DRAFT_ROUNDS=100 is a long run."""

import os
import random
import tomllib

import pytest
from files.exports import HABITS, PLATFORMS, Study
from files.samples import save

import cogtransfer

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("DRAFT_ROUNDS", 4))


def played(table):
    """Each person's blocks, each a list of choices from 0 and rewards."""
    return [
        [
            [
                (choice and int(choice) - 1, reward and float(reward))
                for choice, reward in block["choice", "reward"].rows()
            ]
            for block in person.partition_by("block")
        ]
        for person in table.partition_by("participant")
    ]


def questions(folder, platform, study):
    """What the draft asks. If that is nothing, its table must be the true one."""
    (folder / "raw").mkdir(parents=True)
    for name, content in PLATFORMS[platform](study).items():
        content(folder / "raw" / name) if callable(content) else save(
            folder, content, f"raw/{name}"
        )
    cogtransfer.import_(folder / "raw", out=(draft := folder / "draft.toml"))
    asked = tomllib.loads(draft.read_text(encoding="utf-8")).get("questions")
    if not asked:
        table = cogtransfer.import_(folder / "raw", draft).table
        assert played(table) == study.truth(), f"{folder}: {study.habits}"
    return asked


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_draft_gives_the_true_table_or_asks(tmp_path, platform):
    plain = Study(random.Random(platform), set())
    assert not questions(tmp_path / "plain", platform, plain)  # so asking always would fail
    for seed in range(ROUNDS):
        chance = random.Random(f"{platform} {seed}")
        habits = set(chance.sample(HABITS, chance.randint(1, 3)))
        questions(tmp_path / str(seed), platform, Study(chance, habits))
