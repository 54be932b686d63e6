snugjob_library(
  SOURCES
    arvados.cpp
    derating.cpp
    instance_family.cpp
    provider_listing.cpp
  DEPENDS core/job formats
)
