"""``python -m judder``."""

from judder.cli import main

if __name__ == "__main__":
    main()
