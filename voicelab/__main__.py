from voicelab.cli import main

main()
