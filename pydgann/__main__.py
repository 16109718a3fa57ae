"""`python -m pydgann` is the `pydgann` command."""

import sys

from pydgann.cli import main

sys.exit(main())
