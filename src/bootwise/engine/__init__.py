"""Scheme x statistic -> replicates: batches, threads and progress."""
