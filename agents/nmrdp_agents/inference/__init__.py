"""Words and scores in, a machine out. Nothing here knows of reinforcement learning."""
