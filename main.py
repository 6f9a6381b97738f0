"""Runs alphastage from a checkout."""

from scene.__main__ import main

if __name__ == "__main__":
    main()
