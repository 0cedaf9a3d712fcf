"""App manifests and starter files that the commands read."""
