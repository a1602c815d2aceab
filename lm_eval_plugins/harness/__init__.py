"""What is known of the harness: its task files, its back ends and its logs."""
