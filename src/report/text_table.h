#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace heapcensus {

/// Right-aligned figures, and a last column of free text. Names go in that one, so that no name's
/// length or script can shift a figure.
class TextTable {
 public:
  void AddRow(std::vector<std::string> figures, std::string text) {
    widths_.resize(std::max(widths_.size(), figures.size()));
    for (std::size_t i = 0; i < figures.size(); ++i) widths_[i] = std::max(widths_[i], figures[i].size());
    rows_.push_back({std::move(figures), std::move(text), false});
  }

  /// A line that stands outside the columns.
  void AddLine(std::string text) { rows_.push_back({{}, std::move(text), true}); }

  std::string Render() const {
    std::string out;
    for (const Row& row : rows_) {
      for (std::size_t i = 0; i < widths_.size() && !row.is_line; ++i) {
        const std::string figure = i < row.figures.size() ? row.figures[i] : "";
        out += std::string(widths_[i] + 2 - figure.size(), ' ') + figure;
      }
      out += (row.is_line ? "" : "  ") + row.text + '\n';
    }
    return out;
  }

 private:
  struct Row {
    std::vector<std::string> figures;
    std::string text;
    bool is_line;
  };

  std::vector<Row> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace heapcensus
