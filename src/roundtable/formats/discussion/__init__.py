"""Facilitated discussions: strategies, ballots and escalation."""
