"""Starts the command. Loading it takes long enough for a Ctrl-C, so that happens under the same guard."""

import sys

INTERRUPTED = 130


def main() -> None:
    try:
        from knuckleprint.cli import app

        app.main()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


if __name__ == "__main__":
    main()
