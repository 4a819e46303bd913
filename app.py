"""Starts Factify Studio. A Space runs this file."""

from factify.ui.app import main

if __name__ == "__main__":
    main()
