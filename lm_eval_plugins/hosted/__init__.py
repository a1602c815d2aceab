"""Models behind a server: what is sent, what comes back, and keeping the servers busy."""
