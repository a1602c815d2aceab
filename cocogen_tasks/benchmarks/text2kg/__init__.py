"""Text2KGBench (Mihindukulasooriya et al. 2023): the facts of a sentence as triples, under an ontology."""
