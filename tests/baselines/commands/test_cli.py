import re

import matplotlib.image
import pandas as pd
import pytest

from nmrdp_baselines import load_results, run

pytestmark = pytest.mark.slow

SEQUENCE = "NMRDP-Sequence-v0"


def test_list_says_what_agents_are_told(nmrdp):
    lines = nmrdp("list").out.splitlines()
    assert any(line.split()[:1] == ["oful"] and "machine's transitions, dynamics" in line for line in lines)
    assert any(SEQUENCE in line and "size=3" in line for line in lines)


def test_show_gives_the_values(nmrdp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "1.50757453832" in nmrdp("show", SEQUENCE, "-o", "sequence=abac").out


def test_the_range_that_show_gives_can_be_told_to_an_agent(nmrdp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = f'edges = [{{ from = 0, when = "g", to = 0, reward = {1 / 3} }}]\notherwise = "stay"'
    (tmp_path / "third.toml").write_text(f'horizon = 3\n[world]\nmap = "@g"\n[reward]\n{edges}\n')
    told = ",".join(re.search(r"reward of a step +(\S+) to (\S+)", nmrdp("show", "third.toml").out).groups())
    flags = "--agents", "uniform", "--episodes", 5, "--seeds", 1, "--jobs", 1, "--out", "runs"
    assert nmrdp("compare", "third.toml", f"--reward-range={told}", *flags).status == 0


def test_compare_stores_what_run_gives_and_extends_a_folder(nmrdp, tmp_path):
    arguments = "compare", SEQUENCE, "--episodes", 50, "--out", tmp_path, "--agents", "ucbvi,ucbvi:bonus=hoeffding"
    done = nmrdp(*arguments, "--seeds", 2)
    assert done.status == 0
    assert "machine's transitions" in done.out
    assert "4 stored, 2 to do" in nmrdp(*arguments, "--seeds", 3, "--jobs", 1).err

    summary, expected = pd.read_csv(tmp_path / "summary.csv"), run("ucbvi", SEQUENCE, 50, seed=1)
    assert list(summary.columns[:7]) == ["task", "agent", "seed", "episodes", "regret", "final_gap", "estimator"]
    assert summary["agent"].tolist() == ["ucbvi"] * 3 + ["ucbvi:bonus=hoeffding"] * 3
    assert summary.loc[1, "regret"] == pytest.approx(expected.regret.sum())
    assert summary.loc[1, "final_gap"] == pytest.approx(expected.regret[-5:].mean())
    assert load_results(tmp_path).loc[1, "result"].regret.tolist() == expected.regret.tolist()
    assert matplotlib.image.imread(tmp_path / "regret.png").std() > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agents", "ucbvi,offul"], "Did you mean 'oful'"),
        (["--agents", ","], "names no agent"),
        (["--agents", "ucbvi", "--feedback", "trajectory"], "Agents that fit"),
        (["--agents", "ucbvi", "--seeds", 0], "seeds must be"),
        (["--agents", "ucbvi", "--jobs", 0], "jobs must be"),
        (["--agents", "ucbvi", "-o", "size"], "name=value"),
        (["--agents", "ucbvi", "-o", "size=2.5"], "size must be"),
    ],
)
def test_bad_input_is_refused_before_any_work(nmrdp, tmp_path, arguments, message):
    refused = nmrdp("compare", SEQUENCE, "--out", tmp_path / "out", *arguments)
    assert (refused.status, message in refused.err) == (2, True)
    assert not (tmp_path / "out").exists()
