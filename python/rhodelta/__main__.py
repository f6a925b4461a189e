"""Run the command as ``python -m rhodelta``."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
