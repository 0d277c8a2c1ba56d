from infx_actions.cli import main

main()
