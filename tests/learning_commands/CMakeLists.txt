add_test(NAME LearningCommands COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py $<TARGET_FILE:oddline>)
set_tests_properties(LearningCommands PROPERTIES LABELS learning TIMEOUT 600)

# `scripts/test-tools sklearn` provides this Python.
add_test(NAME SklearnParity COMMAND ${PROJECT_SOURCE_DIR}/build-tools/sklearn/bin/python
  ${CMAKE_CURRENT_SOURCE_DIR}/sklearn_parity.py $<TARGET_FILE:oddline>)
set_tests_properties(SklearnParity PROPERTIES LABELS sklearn TIMEOUT 600)
