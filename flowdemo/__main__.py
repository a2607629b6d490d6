from flowdemo.cli import main

main()
