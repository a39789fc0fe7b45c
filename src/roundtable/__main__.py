from roundtable.cli.app import main

main()
