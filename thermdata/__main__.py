from thermdata.cli import main

main()
