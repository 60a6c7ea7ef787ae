"""Settings, and reading them from TOML."""
