# One library per subfolder; cli/ holds the program.
add_subdirectory(net)
add_subdirectory(http)
add_subdirectory(sources)
add_subdirectory(sinks)
add_subdirectory(engine)
add_subdirectory(api)
add_subdirectory(service)
add_subdirectory(cli)
