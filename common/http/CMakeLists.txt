snugjob_library(
  SOURCES
    http_client.cpp
  DEPENDS base
  LINKS CURL::libcurl
)
