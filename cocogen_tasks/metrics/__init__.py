"""The ways to score a structure. A metric is a statistic per example and an aggregation."""
