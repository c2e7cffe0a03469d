#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "report/diagnoses.h"
#include "report/document.h"
#include "report/formats.h"
#include "report/phrases.h"

namespace heapcensus {
namespace {

/// `line` must be printable.
std::string InTone(const std::string& line, Tone tone, Display display) {
  constexpr std::array kStyles{"", "2", "1", "1;33", "1;31"};
  if (display != Display::kColourTerminal || tone == Tone::kPlain) return line + '\n';
  return fmt::format("\x1b[{}m{}\x1b[0m\n", kStyles.at(static_cast<std::size_t>(tone)), line);
}

/// Breaks a sentence between its words, for a terminal, which would break it anywhere. A file keeps each on
/// one line, for grep.
std::string Wrapped(std::string line, std::size_t indent, Display display) {
  winsize size{};
  if (display == Display::kFile || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 40)
    return line;
  for (std::size_t start = 0; line.size() - start > size.ws_col;) {
    std::size_t space = line.rfind(' ', start + size.ws_col);
    if (space == std::string::npos || space <= start + indent) space = line.find(' ', start + size.ws_col);
    if (space == std::string::npos) break;
    line.replace(space, 1, '\n' + std::string(indent, ' '));
    start = space + 1;
  }
  return line;
}

/// Lays out one section. Its tables share their columns' widths. Names go in the last column, so that no
/// name's length or script can shift a figure.
class TextSection {
 public:
  TextSection(const Section& section, Display display) : display_(display) {
    for (const Block& block : section.blocks) {
      if (const auto* table = std::get_if<Table>(&block)) Measure(*table);
    }
    if (!section.title.empty()) Add(0, section.title, Tone::kTitle);
    for (const Block& block : section.blocks) std::visit(*this, block);
  }

  const std::string& text() const { return text_; }

  void operator()(const Heading& heading) {
    if (!text_.empty()) text_ += '\n';
    text_ += InTone(Wrapped(Printable(heading.text), 2, display_), heading.tone, display_);
  }

  void operator()(const Line& line) {
    text_ += Wrapped(std::string(std::size_t{2} * line.indent, ' ') + Printable(line.text),
                     std::size_t{2} * line.indent, display_) +
             '\n';
  }

  void operator()(const Details& /*details*/) {}
  void operator()(const Bar& /*bar*/) {}

  void operator()(const Table& table) {
    const std::size_t columns = table.titles.size() - 1;
    for (std::size_t i = 0; i < columns; ++i) AddCell(i, table.titles[i]);
    Add(1, table.titles.back());
    for (const Table::Row& row : table.rows) {
      for (std::size_t i = 0; i < columns; ++i) AddCell(i, i < row.figures.size() ? row.figures[i].text : "");
      Add(1, row.text);
    }
  }

  void operator()(const RootPath& path) {
    std::size_t indent = 1;
    for (const PathLine& line : LinesOf(path))
      Add(std::exchange(indent, 2),
          fmt::format("{} -> {}{}", line.reference, WithId(line.name, line.id), line.remark));
  }

 private:
  void Measure(const Table& table) {
    widths_.resize(std::max(widths_.size(), table.titles.size() - 1));
    for (std::size_t i = 0; i + 1 < table.titles.size(); ++i) {
      widths_[i] = std::max(widths_[i], table.titles[i].size());
      for (const Table::Row& row : table.rows) {
        if (i < row.figures.size()) widths_[i] = std::max(widths_[i], row.figures[i].text.size());
      }
    }
  }

  void AddCell(std::size_t column, const std::string& cell) {
    text_ += std::string(widths_[column] + 2 - cell.size(), ' ') + cell;
  }

  void Add(std::size_t indent, std::string_view line, Tone tone = Tone::kPlain) {
    text_ += InTone(std::string(2 * indent, ' ') + Printable(line), tone, display_);
  }

  Display display_;
  std::vector<std::size_t> widths_;
  std::string text_;
};

}  // namespace

std::string FormatText(const Section& section) { return TextSection(section, Display::kFile).text(); }

std::string FormatText(const RootPath& path) { return FormatText(Section{"", "", {path}}); }

std::string FormatText(const Report& report, Display display, Spelling spelling) {
  if (report.command == Command::kHelp) {
    std::string out;
    for (const std::string_view line : Lines(report.help)) out += Printable(line) + '\n';
    return out;
  }
  if (!report.message.empty()) return Printable(report.message) + '\n';
  std::string out = InTone("heapcensus " + Printable(TitleText(report)), Tone::kTitle, display);
  for (const Fact& fact : FactsOf(report, spelling))
    out += InTone(Wrapped(fmt::format("{:<9}{}", fact.label, Printable(fact.text)), 9, display), fact.tone,
                  display);
  for (const Section& section : SectionsOf(report, spelling, Medium::kText))
    out += '\n' + TextSection(section, display).text();
  // Often only the tail of a log is seen.
  if (IsAlarm(report.trigger) && !report.diagnoses.empty()) {
    const Diagnosis& first = report.diagnoses[0];
    // One that fired early has found nothing wrong yet, but its reader wants the largest holder.
    const bool has_holder =
        first.kind == "healthy" && report.census.suspects && !report.census.suspects->empty();
    out += '\n' + InTone("Verdict: " +
                             Printable(first.summary + ' ' +
                                       (has_holder ? report.census.suspects->front().summary : first.remedy)),
                         Tone::kAlarm, display);
  }
  return out + '\n' +
         InTone(report.complete ? "End of heapcensus report" : "End of heapcensus report (incomplete)",
                Tone::kQuiet, display);
}

}  // namespace heapcensus
