"""The pages of projects, tickets and agents."""
