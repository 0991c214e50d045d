find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)

oddline_library(oddline_storage)
target_link_libraries(oddline_storage PUBLIC oddline_pipeline PRIVATE ${ROCKSDB_LIBRARY} spdlog::spdlog)
