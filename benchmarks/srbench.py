"""Ranks a finished `config/srbench.yaml` study beside SRBench's published methods."""

import sys

import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.tables import split
from racegp.data.downloads import fetch
from racegp.study import load_results


def line_r2(problem, seed):
    train, test = split(problem, seed)
    return LinearRegression().fit(*train).score(*test)


def main(folder="results/srbench"):
    runs = load_results(folder).runs().query("method == 'anneal'")
    published = pd.read_csv(fetch("blackbox_results_datasets.csv"))
    scores = published.pivot(index="dataset", columns="algorithm", values="r2_test").loc[runs["problem"].unique()]
    scores = scores.assign(racegp=runs.groupby("problem")["test_r2"].median())
    ranks = scores.rank(axis=1, ascending=False, na_option="bottom")
    print("| Tables | racegp's mean rank | Next best | racegp's median R2 |\n|---|---:|---|---:|")
    for name, chosen in (("All", ranks.index), ("Not `fri`", ranks.index[~ranks.index.str.contains("_fri_")])):
        means = ranks.loc[chosen].mean()
        ours, rival = means["racegp"], means.drop("racegp").idxmin()
        median = scores.loc[chosen, "racegp"].median()
        print(f"| {name} ({len(chosen)}) | {ours:.2f} | {rival.strip('*')}, {means[rival]:.2f} | {median:.3f} |")
    failed = runs[runs["test_r2"] < -1]
    blamed = sum(line_r2(problem, seed) > 0 for problem, seed in zip(failed["problem"], failed["seed"], strict=True))
    print(f"\n{len(failed)} of {len(runs)} runs have a test R2 below -1, {blamed} of them where a line's is above 0.")
    print("Ranks below 3:", ", ".join(f"{name} {rank:g}" for name, rank in ranks["racegp"].items() if rank > 3))


if __name__ == "__main__":
    main(*sys.argv[1:])
