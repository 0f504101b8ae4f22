import sys

from definable.cli.main import main

sys.exit(main())
