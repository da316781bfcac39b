"""The pictures and tables of docs/results.md, from results/comparison and results/noise."""

import pandas as pd

from common import IMAGES, ROOT, print_table
from nmrdp_baselines.report import figures, frame, style, tables
from nmrdp_baselines.report.ranking import write_ranking

RIVALS = "ucbvi-ts", "machine-psrl", "mil-dqn", "recurrent-ppo"


def print_medians(runs: pd.DataFrame, rows: list[str]) -> None:
    table = runs.pivot_table("regret", rows, "task", "median").map("{:,.0f}".format, na_action="ignore")
    table = table.dropna(thresh=2).fillna("-").reset_index()
    print_table(table.columns, table.to_numpy())


def main() -> None:
    runs, noisy = (frame.load_curves(ROOT / "results" / name) for name in ("comparison", "noise"))
    print(f"{len(runs)} runs, {runs['seconds'].sum() / 60:.0f} minutes in all\n")
    for feedback, own in runs.groupby("feedback"):
        ranking = tables.ranking_table(own)
        write_ranking(
            ranking, f"The suite, {feedback} feedback", style.Choices(width=6), IMAGES / f"ranking-{feedback}.png"
        )
        print(ranking.round(4).to_string(), end="\n\n")
        print_medians(own, ["told", "agent"])
    totals = pd.concat([runs, noisy]).query("feedback == 'trajectory' and agent in @RIVALS")
    print_medians(totals, ["noise", "agent"])
    shown = totals.query("task == 'Sequence' and noise == 0")
    figures.write_curves(shown, style.looks(shown), IMAGES / "hidden-machine.png")
    shares = runs.assign(regret=100 * runs["final_gap"] / (runs["optimal_value"] - runs["uniform_value"]))
    print("Final gaps, in percent of what uniform play loses")
    print_medians(shares, ["feedback", "agent"])


if __name__ == "__main__":
    main()
