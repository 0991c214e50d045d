add_subdirectory(client)
add_subdirectory(changelog)
add_subdirectory(source)
