from flywheel.cli.main import main

main()
