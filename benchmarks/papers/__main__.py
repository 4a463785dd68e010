"""Rerun the five papers: each one's headline figures on the bundled models, or all of its experiments."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.common import table
from benchmarks.papers.lab import Lab

PAPERS = {
    "cascade-rvfl": "cascade_rvfl",
    "foreground-gating": "foreground_gating",
    "sparse-selection": "sparse_selection",
    "hog-pca-lbp": "hog_pca_lbp",
    "boosted-pca3d": "boosted_pca3d",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.papers", description=__doc__)
    parser.add_argument("paper", nargs="?", choices=PAPERS, help="by default, all five")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of data sets")
    parser.add_argument("--experiments", action="store_true", help="also train and plot, which takes minutes")
    parser.add_argument("--plots", type=Path, default=Path("docs/papers"), help="the folder for plots")
    args = parser.parse_args()
    papers = {
        name: import_module(f"benchmarks.papers.{PAPERS[name]}")
        for name in ([args.paper] if args.paper else PAPERS)
    }
    sets = [name for paper in papers.values() for name in paper.SETS] + ["inria-train"] * args.experiments
    lab = Lab(args.data, sets, args.plots)
    rows = (
        [name, what, claim, figure, "reached" if is_reached else "**missed**"]
        for name, paper in papers.items()
        for what, claim, figure, is_reached in paper.headlines(lab)
    )
    table(["paper", "measure", "its claim", "ours", ""], rows)
    for paper in papers.values() if args.experiments else ():
        paper.experiments(lab)


if __name__ == "__main__":
    main()
