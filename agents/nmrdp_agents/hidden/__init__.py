"""Learning a hidden machine while acting: posteriors over machines, probes and online learners."""
