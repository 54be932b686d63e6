snugjob_library(
  SOURCES
    baseline_predictors.cpp
    cpu_estimator.cpp
    features.cpp
    lent_reservation.cpp
    memory_estimator.cpp
    prediction.cpp
    predictor.cpp
    risk_network.cpp
    run_stats.cpp
    stats_updater.cpp
    usage_estimator.cpp
  DEPENDS core/classify
)
# For the risk network: -O2 alone vectorises only the simplest loops.
target_compile_options(snugjob_core_predict PRIVATE -ftree-vectorize)
