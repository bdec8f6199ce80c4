import sys

from findling.cli import main

sys.exit(main())
