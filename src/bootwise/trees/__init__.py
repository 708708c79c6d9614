"""How sure is a group in an estimated tree, or a cluster in a dendrogram?"""

from bootwise.trees.api import cluster_support, support, support_from_trees
from bootwise.trees.result import TreeSupport

__all__ = ["TreeSupport", "cluster_support", "support", "support_from_trees"]
