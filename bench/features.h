#pragma once

namespace heapcensus::bench {

// The sections on single features. Each prints a table.
void Dumps();
void HugeDumps();
void Waste();
void Tracking();
void Zgc();

}  // namespace heapcensus::bench
