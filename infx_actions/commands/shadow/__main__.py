from infx_actions.entry import main

main("shadow")
