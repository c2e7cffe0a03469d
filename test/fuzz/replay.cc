// Stands in for libFuzzer: runs every file in a folder once.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "test/fuzz/fuzz.h"

int main(int count, char** words) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(count > 1 ? words[1] : ".")) {
    std::cerr << entry.path() << '\n';
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    const std::string input = bytes.str();
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
    ++inputs;
  }
  return inputs > 0 ? 0 : 1;
}
