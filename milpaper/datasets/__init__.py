"""The catalogue of benchmarks, simulated problems, and readers for users' files."""

from milpaper.datasets.catalogue import list_datasets, load_dataset
from milpaper.datasets.readers import read_bags
from milpaper.datasets.synthetic import (
    make_cluster_bags,
    make_concept_bags,
    make_digit_bags,
    make_distribution_bags,
    make_mixture_bags,
)
