"""The effect of a treatment, from an experiment with a control group."""
