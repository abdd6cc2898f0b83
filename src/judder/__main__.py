"""``python -m judder``."""

from judder.cli import start

if __name__ == "__main__":
    start()
