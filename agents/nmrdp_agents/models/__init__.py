"""What an agent has learned: statistics, with a confidence set or a posterior."""
