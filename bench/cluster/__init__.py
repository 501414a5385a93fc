"""The cluster benchmark, and the servers that it shares with the cluster tests."""
