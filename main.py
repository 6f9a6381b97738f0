"""Runs alphastage from a checkout."""

from scene.cli import main

if __name__ == "__main__":
    main()
