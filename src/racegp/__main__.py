from racegp.cli import main

main()
