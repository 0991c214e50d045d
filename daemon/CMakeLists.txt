# One library per subfolder; cli/ holds the program.
