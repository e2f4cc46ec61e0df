"""Arguments, printing and exit statuses. A command imports what it needs only when it runs."""
