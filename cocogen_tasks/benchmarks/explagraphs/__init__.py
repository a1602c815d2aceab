"""ExplaGraphs (Saha et al. 2021): explain with a graph why an argument supports or counters a belief."""
