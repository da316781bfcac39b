"""From a name and a task to regret on disk."""
