heapcensus_add_agent(prefixed_log prefixed_log.cc)
target_link_libraries(prefixed_log PRIVATE heapcensus::core)
