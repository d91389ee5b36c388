"""Runs what is missing of the `config/srbench.yaml` study, and ranks it beside SRBench's published methods."""

import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.measuring import print_table, run_python
from benchmarks.tables import split
from racegp.data.downloads import fetch
from racegp.study import load_results


def line_r2(problem, seed):
    train, test = split(problem, seed)
    return LinearRegression().fit(*train).score(*test)


def main():
    run_python("-m", "racegp", "study", "config/srbench.yaml", "runs")
    runs = load_results("results/srbench").runs().query("method == 'anneal'")
    published = pd.read_csv(fetch("blackbox_results_datasets.csv"))
    scores = published.pivot(index="dataset", columns="algorithm", values="r2_test").loc[runs["problem"].unique()]
    scores = scores.assign(racegp=runs.groupby("problem")["test_r2"].median())
    ranks = scores.rank(axis=1, ascending=False, na_option="bottom")
    rows = []
    for name, chosen in (("All", ranks.index), ("Not `fri`", ranks.index[~ranks.index.str.contains("_fri_")])):
        means = ranks.loc[chosen].mean()
        ours, rival = means["racegp"], means.drop("racegp").idxmin()
        median = scores.loc[chosen, "racegp"].median()
        rows.append(
            [f"{name} ({len(chosen)})", f"{ours:.2f}", f"{rival.strip('*')}, {means[rival]:.2f}", f"{median:.3f}"]
        )
    print_table(["Tables", "racegp's mean rank", "Next best", "racegp's median R2"], rows)
    failed = runs[runs["test_r2"] < -1]
    blamed = sum(line_r2(problem, seed) > 0 for problem, seed in zip(failed["problem"], failed["seed"], strict=True))
    print(f"{len(failed)} of {len(runs)} runs have a test R2 below -1, {blamed} of them where a line's is above 0.")
    behind = ", ".join(f"`{name}` ({rank:g})" for name, rank in ranks["racegp"].items() if rank > 3)
    print(f"racegp is not among the first three on {behind}.")


if __name__ == "__main__":
    main()
