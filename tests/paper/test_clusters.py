import numpy as np
import pytest

from hovw_core.trees.clusters import Clusters, assign_cluster, learn_clusters
from hovw_core.trees.meanshift import estimate_bandwidth, find_modes


@pytest.fixture(scope="module")
def families(tree_record):
    """Three families of 12, whose members differ a little in their words."""
    centres = np.repeat([0.0, 1.0, 2.0], 12) + np.random.default_rng(0).normal(0, 0.02, 36)
    return [tree_record([0], [word], f"mark {word}", centres[:, None]) for word in range(36)]


def labels(records, clusters):
    return [assign_cluster(record, clusters)["cluster"] for record in records]


def test_the_estimated_bandwidth_finds_the_families(families):
    found = np.reshape(labels(families, learn_clusters(families)), (3, 12))
    assert sorted(found[:, 0]) == [0, 1, 2]
    assert (found == found[:, :1]).all()


def test_the_bandwidth_sets_the_number_of_clusters(families):
    assert [len(learn_clusters(families, h).modes) for h in (1e-9, 0.2, 50)] == [36, 3, 1]


def test_a_sample_learns_clusters_for_trees_outside_it(families):
    clusters = Clusters.from_bytes(learn_clusters(families, 0.2, sample=15).to_bytes())
    assert len(set(labels(families, clusters))) == 3
    assert clusters.hash == learn_clusters(families[::-1], 0.2, sample=15).hash


def test_modes_are_the_densest_points_and_the_largest_comes_first():
    points = np.array([10, 11, 12, -2, -1, 0, 1, 2.0])
    assert find_modes(np.abs(points[:, None] - points), 2).tolist() == [5, 1]


@pytest.mark.parametrize("count", [1, 5])
def test_equal_trees_are_one_cluster(count):
    distances = np.zeros((count, count))
    assert find_modes(distances, estimate_bandwidth(distances)).tolist() == [0]
