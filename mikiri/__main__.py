from mikiri.cli import main

main()
