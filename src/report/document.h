#pragma once

#include <string>
#include <variant>
#include <vector>

#include "heapcensus/report.h"
#include "request/spelling.h"

namespace heapcensus {

// A report as a reader sees it: sections of sentences, tables and paths. The text and the page both lay
// out this one structure, and each escapes it in its own way.

struct Figure {
  std::string text;
  double value = 0;       ///< To sort by.
  bool is_share = false;  ///< Of the size in the column before.
};

/// Columns of figures, and a last one of free text. A row may have fewer figures than there are columns.
struct Table {
  struct Row {
    std::vector<Figure> figures;
    std::string text;
    bool is_sum = false;
    std::vector<std::string> details = {};  ///< A page shows these on a click.
    std::size_t card = 0;   ///< The number, from 1, of the heading in its section that tells more.
    bool is_below = false;  ///< It belongs to the row above, and stays with that when a page sorts.
  };
  std::vector<std::string> titles;  ///< The last is the text's.
  std::vector<Row> rows;
  bool of_classes = false;
};

/// How much a line should stand out.
enum class Tone { kPlain, kQuiet, kTitle, kWarning, kAlarm };

struct Heading {
  std::string text;
  Tone tone = Tone::kTitle;
};

struct Line {
  std::string text;
  unsigned indent = 1;
};

/// Lines that a page shows on a click, and the text leaves out.
struct Details {
  std::string title;
  std::vector<std::string> lines;
};

/// A whole and its parts, which a page draws and the text leaves out.
struct Bar {
  struct Piece {
    std::string kind;
    std::string name;
    std::uint64_t bytes;
  };
  std::vector<Piece> pieces;
};

using Block = std::variant<Heading, Line, Table, RootPath, Details, Bar>;

struct Section {
  std::string id;     ///< The JSON key that it shows.
  std::string title;  ///< Empty for the class table, which the text does not head.
  std::vector<Block> blocks;
};

/// `Taken`, `2026-01-02T03:04:05Z, by attach`
struct Fact {
  std::string label;
  std::string text;
  Tone tone = Tone::kPlain;
};

std::vector<Fact> FactsOf(const Report& report, Spelling spelling);
enum class Medium { kText, kPage };

/// In reading order.
std::vector<Section> SectionsOf(const Report& report, Spelling spelling, Medium medium);

std::string FormatText(const Section& section);

Figure CountFigure(std::uint64_t count);
Figure BytesFigure(std::uint64_t bytes);
Figure ChangeFigure(std::int64_t bytes);
Figure ShareFigure(std::uint64_t bytes, std::uint64_t total);

Section DiagnosesSection(const std::vector<Diagnosis>& diagnoses);
Section ProcessSection(const ProcessMemory& process);
/// Without `with_verdicts`, the suspects have those of Java's owners.
Section NativeOwnersSection(const std::vector<NativeOwner>& owners, bool with_verdicts);
Section GrowthSection(const Growth& growth);
/// If `grouped`, threads with equal stacks are shown once.
Section ThreadsSection(const std::vector<ThreadRow>& threads, bool grouped);

// The sections on who holds the memory.
Section SuspectsSection(const Report& report, Spelling spelling);
Section ObjectsSection(const std::vector<ObjectRow>& objects, std::uint64_t total_bytes);
Section WasteSection(const std::vector<WasteRow>& rows, const WasteTotals& totals, std::uint64_t total_bytes,
                     Spelling spelling);
Section SitesSection(const Allocated& sites, std::uint64_t total_bytes);
/// Where a finding was allocated, if that is known.
void AddAllocated(const std::optional<Allocated>& allocated, Section& section);
std::string TrackingText(const TrackingState& state);
Section TreeSection(const Retainer& tree, std::uint64_t total_bytes);
Section GroupsSection(const ClassGroups& groups, std::uint64_t total_bytes, Spelling spelling);
Section ThreadSizesSection(const std::vector<ThreadRow>& threads, std::uint64_t total_bytes);
Section ReferrersSection(const Referrers& referrers);
Section PathsSection(const Paths& paths, std::uint64_t total_bytes);
/// Without blocks if there is nothing outside the heap worth telling.
Section NativeSection(const Census& census);
Section LoadersSection(const Loaders& loaders, std::uint64_t total_bytes, Spelling spelling);

}  // namespace heapcensus
