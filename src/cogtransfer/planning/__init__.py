"""Questions asked before a study: recovery, power and design search."""
