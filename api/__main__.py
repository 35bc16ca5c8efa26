from syntaxlens.cli import main

main()
