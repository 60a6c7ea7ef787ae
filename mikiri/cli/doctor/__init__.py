"""The checks of `mikiri doctor`. docs/troubleshooting.md lists them."""
