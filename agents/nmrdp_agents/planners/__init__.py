"""From a model to a policy."""
