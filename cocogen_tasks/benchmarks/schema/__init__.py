"""A benchmark that is made from a user's schema and a file of examples."""
