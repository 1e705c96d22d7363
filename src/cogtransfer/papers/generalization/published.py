"""Figures as Franklin & Frank published them. No simulation depends on these."""

# Each generalizing agent's contrast: mean, and 95% highest-density interval. Two misprints in the
# text are corrected: the joint agent's 1>4 (0.12), and the upper end of its 3>4 (0.058).
AGENT_CONTRASTS = {
    "joint-structure": {
        "repeat>switch": {
            "joint": (0.194, 0.163, 0.230),
            "independent": (0.002, -0.023, 0.026),
            "meta": (0.174, 0.129, 0.217),
        },
        "A>B": {
            "joint": (0.023, 0.0, 0.056),
            "independent": (0.183, 0.154, 0.211),
            "meta": (0.050, 0.006, 0.087),
        },
    },
    "independent-structure": {
        "1>2": {
            "joint": (-0.001, -0.051, 0.052),
            "independent": (0.165, 0.104, 0.237),
            "meta": (0.070, 0.015, 0.126),
        },
        "3>4": {
            "joint": (-0.125, -0.186, -0.058),
            "independent": (-0.003, -0.056, 0.048),
            "meta": (-0.071, -0.141, -0.0146),
        },
        "1+2>3+4": {
            "joint": (0.161, 0.118, 0.207),
            "independent": (0.256, 0.208, 0.300),
            "meta": (0.234, 0.189, 0.278),
        },
    },
    "ambiguous-structure": {
        "1>4": {
            "joint": (0.012, -0.023, 0.047),
            "independent": (0.265, 0.228, 0.296),
            "meta": (0.142, 0.098, 0.184),
        },
        "2>3": {
            "joint": (0.148, 0.112, 0.195),
            "independent": (-0.005, -0.037, 0.025),
            "meta": (0.058, 0.023, 0.088),
        },
        "1+4>2+3": {
            "joint": (0.131, 0.103, 0.158),
            "independent": (0.137, 0.117, 0.158),
            "meta": (0.129, 0.103, 0.160),
        },
    },
}

# People's regression coefficients for the contrasts of interest, in the same form.
PEOPLE_CONTRASTS = {
    "joint-structure": {"repeat>switch": (0.41, 0.16, 0.67), "A>B": (0.005, -0.14, 0.15)},
    "independent-structure": {"1>2": (0.139, 0.012, 0.27), "3>4": (0.045, -0.069, 0.174)},
    "ambiguous-structure": {"1>4": (0.232, 0.104, 0.367), "2>3": (0.123, 0.004, 0.258)},
}

# Experiment 3: whether an agent's first trial of each test context is above or below chance.
FIRST_TRIAL_TRANSFER = {
    "joint": {"test-1": "below", "test-2": "below", "test-3": "below", "test-4": "not above"},
    "independent": {"test-1": "above", "test-2": "below", "test-3": "below", "test-4": "below"},
    "meta": {"test-1": "above", "test-2": "below", "test-3": "below", "test-4": "below"},
}

PEOPLE_ACCURACY = {
    "joint-structure": {"train": 0.820, "test": 0.808},
    "independent-structure": {"train": 0.751, "test": 0.547},
    "ambiguous-structure": {"train": 0.832, "test": 0.658},
}

MUTUAL_INFORMATION = {
    "joint-structure": 1.0,
    "independent-structure": 0.16,
    "ambiguous-structure": 0.3,
}
