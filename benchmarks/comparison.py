"""The comparison's tables and picture, from the runs of its three experiment files that results/ holds."""

import pandas as pd

from common import IMAGES, ROOT, print_table
from nmrdp_baselines.report import figures, frame, style, tables

NEED_MEMORY = ["Recall", "Orders", "Sequence", "RiverSwim", "Coffee"]
TASKS = [*NEED_MEMORY, "Office", "Charger", "Lock", "Random"]
RIVALS = "machine-psrl", "window-ts", "mil-dqn", "recurrent-ppo", "ucbvi-ts"


def print_medians(runs: pd.DataFrame, column: str, ranking: pd.DataFrame) -> None:
    medians = runs.pivot_table(column, "agent", "task", "median").filter(TASKS)
    cells = medians.map("{:,.0f}".format, na_action="ignore").fillna("")
    rows = (
        (
            row["told"],
            f"`{row['agent']}`" + " †" * (row["constants"] == "theory") + " (sampled)" * (row["estimator"] != "exact"),
            f"{row['normalised regret']:.3f}" if row["tasks"] == ranking["tasks"].max() else "",
            *cells.loc[row["agent"]],
        )
        for row in ranking.to_dict("records")
    )
    print_table(("told", "agent", "score", *cells), rows)


def main() -> None:
    folders = [ROOT / "results" / name for name in ("comparison", "deep", "deep_retuned")]
    runs = pd.concat([frame.load_curves(folder) for folder in folders if folder.exists()])
    runs = runs.assign(
        agent=runs["algorithm"],  # retuned or not
        version="",
        share=100 * runs["final_gap"] / (runs["optimal_value"] - runs["uniform_value"]),
    ).reset_index(drop=True)
    print(f"{len(runs)} runs, {runs['seconds'].sum() / 60:.0f} minutes in all\n")
    for feedback, own in runs.groupby("feedback"):
        ranking = tables.ranking_table(own[own["task"].isin(NEED_MEMORY)])
        print(f"Regret with {feedback} feedback")
        print_medians(own, "regret", ranking)
        print("Final gaps, in percent of what uniform play loses")
        print_medians(own, "share", ranking)
    ours = runs.query("feedback == 'trajectory' and agent == 'machine-psrl'")
    print_table(
        ("task", "seeds on which machine-psrl finds the true totals"),
        ours.groupby("task")["machine_right"].sum().items(),
    )
    shown = runs.query("feedback == 'trajectory' and task in ('Recall', 'Orders') and agent in @RIVALS")
    figures.write_curves(shown, style.looks(shown), IMAGES / "hidden-machine.png")


if __name__ == "__main__":
    main()
