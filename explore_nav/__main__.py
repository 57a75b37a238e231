import sys

from explore_nav.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
