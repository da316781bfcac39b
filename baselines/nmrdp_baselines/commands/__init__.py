"""The subcommands of `nmrdp`. Each imports its heavy libraries only when it runs."""
