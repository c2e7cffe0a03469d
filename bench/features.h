#pragma once

namespace heapcensus::bench {

// The sections on single features. Each prints a table.
void Waste();
void Tracking();
void Zgc();
void NoGrowth();

// In dumps.cc
void Dumps();
void HugeDumps();
// In servers.cc
void Tomcat();
void LoadedPod();
void Times();
void Classes();
void Forks();
void Native();

}  // namespace heapcensus::bench
