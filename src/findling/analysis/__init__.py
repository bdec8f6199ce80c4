"""Which terms does a text hold? One path serves documents, queries and highlighting."""
