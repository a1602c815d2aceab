"""EntailmentBank (Dalvi et al. 2021): the tree of inferences from facts to a hypothesis."""
