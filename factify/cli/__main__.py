from factify.cli import main

raise SystemExit(main())
