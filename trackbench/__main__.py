from trackbench.cli import main

main(prog_name="trackbench")
