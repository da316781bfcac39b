"""`plot_regret`, and the columns that scaling figures use."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from gym_nmrdp import InputError, RewardMachine
from nmrdp_baselines import load_results, plot_regret, run
from nmrdp_baselines.report.figures import lines_of, paper_figure
from nmrdp_baselines.report.style import Choices
from nmrdp_baselines.report.sums import Sums

pytestmark = pytest.mark.slow

SWEEP = """
episodes = 20
seeds = 2
agents = ["uniform", "ucbvi"]
tasks = [{ task = "NMRDP-Sequence-v0", options = { horizon = [8, 16, 128] } }]
"""


@pytest.fixture
def sweep(nmrdp, tmp_path):
    (tmp_path / "sweep.toml").write_text(SWEEP)
    assert nmrdp("run", tmp_path / "sweep.toml", "--out", tmp_path, "--jobs", 1).status == 0
    yield load_results(tmp_path)
    pyplot.close("all")


def texts(figure):
    return " ".join(x.get_text() for x in figure.findobj(lambda artist: hasattr(artist, "get_text"))).replace("\n", " ")


def test_curves_on_the_users_axes_are_the_mean_regret_and_differ_without_colour(sweep):
    axes, runs = Figure().subplots(), sweep[sweep["H"] == 16]
    assert plot_regret(runs, axes, loglog=True) is axes
    lines = {str(line.get_label()).split()[0]: line for line in axes.get_lines()}
    for agent, own in runs.groupby("agent"):
        assert lines[agent].get_ydata()[-1] == pytest.approx(own["regret"].mean())
    assert len({(lines[x].get_linestyle(), lines[x].get_marker()) for x in ("uniform", "ucbvi")}) == 2
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


def test_a_scaling_figure_gives_the_exponent_and_says_that_the_optimum_moves(sweep, tmp_path):
    assert list(dict.fromkeys(sweep["horizon"])) == [8, 16, 128]
    figure = plot_regret(sweep, against="horizon", agents=["uniform"]).figure
    means = sweep[sweep["agent"] == "uniform"].groupby("H")["regret"].mean()
    assert f"{np.polyfit(np.log(means.index), np.log(means), 1)[0]:.2f}" in texts(figure)
    assert "V*" in texts(figure)
    figure.savefig(tmp_path / "figure.pdf")
    assert figure.get_figwidth() == 3.4
    assert b"/FontFile2" in (tmp_path / "figure.pdf").read_bytes()
    with pytest.raises(InputError, match="horizon"):
        plot_regret(sweep, against="horizn")


def test_the_results_say_whether_a_learned_machine_is_right(nmrdp, tmp_path):
    for episodes in (1, 300):
        options = "--agents", "machine-psrl", "--episodes", episodes, "--seeds", 1, "--jobs", 1
        nmrdp("compare", "NMRDP-Sequence-v0", "-o", "sequence=ab", *options, "--out", tmp_path)
    runs = load_results(tmp_path).sort_values("episodes")
    assert (runs["machine_states"].tolist(), runs["machine_right"].tolist()) == ([1, 2], [False, True])


def test_a_machine_from_preferences_is_not_judged_by_its_scale(nmrdp, tmp_path):
    options = "--agents", "machine-psrl", "--feedback", "preference", "--episodes", 150, "--seeds", 1, "--jobs", 1
    nmrdp("compare", "NMRDP-Sequence-v0", "-o", "sequence=ab", *options, "--out", tmp_path)
    runs = load_results(tmp_path)
    assert (runs["machine_states"].notna().tolist(), runs["machine_right"].notna().tolist()) == ([True], [False])


def test_machines_that_pay_on_other_steps_have_the_same_totals():
    at_once, at_the_end = RewardMachine([[0, 1], [1, 1]], [[0, 1], [0, 0]]), [[[0, 1], [1, 1]], np.zeros((2, 2))]
    assert not at_once.equivalent(RewardMachine(*at_the_end, [0, 1]))
    assert at_once.same_totals(RewardMachine(*at_the_end, [0, 1 + 1e-7]), 5)
    assert not at_once.same_totals(RewardMachine(*at_the_end, [0, 1.5]), 5)


def test_a_certificate_is_stored_and_drawn_beside_the_regret(nmrdp, tmp_path):
    nmrdp("compare", "NMRDP-Sequence-v0", "--agents", "kl-ucbvi", "--episodes", 50, "--seeds", 1, "--out", tmp_path)
    runs, expected = load_results(tmp_path), run("kl-ucbvi", "NMRDP-Sequence-v0", 50).certificate
    assert runs["result"][0].certificate.tolist() == expected.tolist()
    runs["sums"] = [Sums.of(runs["result"][0])]
    lines = paper_figure(*lines_of([("", runs)]), "", Choices()).axes[1].get_lines()
    assert max(line.get_ydata()[-1] for line in lines if len(line.get_ydata())) == pytest.approx(expected[-1], rel=0.1)
