"""The CLI's use of the archive: `keeping` writes the runs that it follows, and `finding` looks runs up."""
