"""ProPara (Dalvi et al. 2018): track where each participant of a process is after each sentence."""
