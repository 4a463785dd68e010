"""One command a paper, which reruns its experiments."""
