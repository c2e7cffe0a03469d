#pragma once

#include <functional>

#include "test/support/java_process.h"

namespace heapcensus::bench {

struct Timing {
  double pause_ms = 0;  ///< The longest stall of a thread in the application that wakes every millisecond.
  double elapsed_ms = 0;
};

std::string Readable(double millis);
std::string Size(double bytes);
/// Throws if the report was cut down.
test::Json FullReport(const test::JavaProcess& jvm, const std::string& request = "");

/// What the command line prints. Throws if it fails.
std::string RunCli(const test::Words& arguments, const test::Words& prefix = {});

double Median(std::vector<double> values);

/// The medians of several runs.
Timing Time(test::JavaProcess& jvm, int runs, const std::function<void()>& action);

/// How far the PSS and page tables of the JVM and its children rise during `action`. Sampling slows the
/// JVM, so it gets a run of its own.
double PeakGrowthBytes(const test::JavaProcess& jvm, const std::function<void()>& action);

/// Busy's units of work in a second, during `action`.
double WorkRate(test::JavaProcess& jvm, const std::function<void()>& action);

}  // namespace heapcensus::bench
