"""`python -m cogtransfer`."""

from cogtransfer.cli import main

raise SystemExit(main())
