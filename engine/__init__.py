"""What is true: workflows, runs, tasks, policy and history. Internal to sayso."""
