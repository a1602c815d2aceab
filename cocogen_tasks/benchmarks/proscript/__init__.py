"""proScript (Sakaguchi et al. 2021): generate a script for a goal, or predict the edges between its steps."""
