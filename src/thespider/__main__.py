"""`python -m thespider`."""

from thespider.cli.main import main

if __name__ == "__main__":
    main()
