target_include_directories(kjit-unit-Backend PRIVATE ${PROJECT_SOURCE_DIR}/lib/Backend)
