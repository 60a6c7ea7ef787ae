"""Commands that train a run, or look at one."""
