"""What is derived from fold records: rankings, uncertainty, races, tuning, ensembles."""
