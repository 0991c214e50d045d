# One library per subfolder; cli/ holds the program.
add_subdirectory(cli)
