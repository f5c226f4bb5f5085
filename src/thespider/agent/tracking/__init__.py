"""Following the code that findings cite from one version to the next."""
