"""How each peer does a task: one module a tool."""
