"""Reading users' manifests: their YAML, the modules that they name, and every check before a run."""
