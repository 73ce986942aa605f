from sdrtest.presentation.cli import main

raise SystemExit(main())
