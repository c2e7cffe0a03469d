#include "explore/query.h"

#include <sqlite3.h>

#include <deque>
#include <exception>
#include <map>

#include "base/text.h"
#include "explore/scan.h"

namespace heapcensus::explore {
namespace {

constexpr int kLongestValueBytes = 16 << 20;

std::string_view TextOfValue(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text == nullptr ? "" : std::string_view(text, static_cast<std::size_t>(sqlite3_value_bytes(value)));
}

void SetResult(sqlite3_context* context, const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return sqlite3_result_int64(context, *whole);
  if (const auto* fraction = std::get_if<double>(&cell)) return sqlite3_result_double(context, *fraction);
  if (const auto* text = std::get_if<std::string>(&cell))
    return sqlite3_result_text(context, text->data(), static_cast<int>(text->size()),
                               SQLITE_TRANSIENT);  // NOLINT(performance-no-int-to-ptr)
  sqlite3_result_null(context);
}

Cell CellOf(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return static_cast<std::int64_t>(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    default:
      return std::string(TextOfValue(value));
  }
}

/// An empty database in memory. A Relation becomes a virtual table in it when a statement first names it,
/// since a heap has tens of thousands of classes.
class Database {
 public:
  Database(HeapView& view, Host& host) : view_(view), host_(host) {
    sqlite3* opened = nullptr;
    sqlite3_hard_heap_limit64(
        static_cast<sqlite3_int64>(std::max<std::uint64_t>(host.SpareBytes(), 1 << 20)));
    const int code =
        sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(opened);
    Check(code);
    Check(sqlite3_exec(opened, "PRAGMA temp_store = MEMORY; PRAGMA query_only = ON", nullptr, nullptr,
                       nullptr));
    // Otherwise a misspelt column in double quotes would be taken for a text.
    for (const int option : {SQLITE_DBCONFIG_DQS_DML, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION,
                             SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER})
      Check(sqlite3_db_config(opened, option, 0, nullptr));
    sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kLongestValueBytes);
    Check(sqlite3_set_authorizer(opened, Authorise, nullptr));
    sqlite3_progress_handler(
        opened, 2000,
        [](void* self) {
          return static_cast<Database*>(self)->Try([&] { static_cast<Database*>(self)->host_.Poll(); });
        },
        this);
    for (const Function& function : Functions())
      Check(sqlite3_create_function(
          opened, function.name, (function.takes_object ? 1 : 0) + (function.takes_text ? 1 : 0),
          SQLITE_UTF8 | SQLITE_DETERMINISTIC, &calls_.emplace_back(this, &function), Call, nullptr, nullptr));
  }

  QueryResult Run(std::string_view sql, std::uint64_t first, std::uint64_t rows) {
    const Statement statement = Prepare(sql);
    const int columns = sqlite3_column_count(statement.get());
    if (columns == 0 || sqlite3_stmt_readonly(statement.get()) == 0) RefuseToChange();
    if (Prepare(sql)) throw Failure(StatusCode::kBadRequest, "give one statement at a time");
    QueryResult result{{}, {}, first};
    for (int i = 0; i < columns; ++i) result.columns.emplace_back(sqlite3_column_name(statement.get(), i));
    int code = SQLITE_OK;
    for (std::uint64_t number = 0; !result.has_more && (code = sqlite3_step(statement.get())) == SQLITE_ROW;
         ++number) {
      result.has_more = result.rows.size() == rows;
      if (number < first || result.has_more) continue;
      std::vector<Cell>& row = result.rows.emplace_back();
      for (int i = 0; i < columns; ++i) row.push_back(CellOf(sqlite3_column_value(statement.get(), i)));
      host_.Poll();
    }
    Check(code == SQLITE_ROW || code == SQLITE_DONE ? SQLITE_OK : code);
    return result;
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  struct Table : sqlite3_vtab {
    Database* database;
    Relation relation;
  };
  struct Cursor : sqlite3_vtab_cursor {
    std::optional<Scan> scan;
    Cell argument;
  };

  [[noreturn]] static void RefuseToChange() {
    throw Failure(StatusCode::kBadRequest,
                  "a query can only read the heap; give a statement that starts with SELECT or WITH");
  }

  static int Authorise(void* /*unused*/, int action, const char* /*first*/, const char* second,
                       const char* /*schema*/, const char* /*view*/) {
    const bool is_refused = action == SQLITE_ATTACH || action == SQLITE_DETACH || action == SQLITE_PRAGMA ||
                            (action == SQLITE_FUNCTION && (std::string_view(second) == "load_extension" ||
                                                           std::string_view(second) == "fts3_tokenizer"));
    return is_refused ? SQLITE_DENY : SQLITE_OK;
  }

  /// No exception may pass through SQLite, so it waits here until Check.
  template <class Work>
  int Try(Work work) noexcept {
    try {
      work();
      return SQLITE_OK;
    } catch (...) {
      failure_ = std::current_exception();
      return SQLITE_ERROR;
    }
  }

  void Check(int code) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (code == SQLITE_OK) return;
    if (code == SQLITE_AUTH) RefuseToChange();
    if (code == SQLITE_NOMEM)
      throw Failure(StatusCode::kOverBudget,
                    "the query needs more memory than it may take; raise maxmemory, or ask for fewer rows");
    std::string message = sqlite3_errmsg(db_.get());
    if (message.starts_with("no such column")) {
      for (const auto& [name, table] : tables_) {
        message += fmt::format("; {} has", name);
        for (const Relation::Column& column : table.relation.columns) message += ' ' + column.name;
      }
    }
    if (message.starts_with("near \".\""))
      message += "; a class's name needs double quotes, as in FROM \"java.util.HashMap\"";
    if (message == "no query solution")
      message = "entries, referrers, referents and frames need an object, as in entries('0x7ff3a0')";
    throw Failure(StatusCode::kBadRequest, "SQL: {}", message);
  }

  /// Takes the first statement off `sql`. Null if there is none.
  Statement Prepare(std::string_view& sql) {
    constexpr std::string_view kNoTable = "no such table: ";
    for (;;) {
      sqlite3_stmt* prepared = nullptr;
      const char* rest = nullptr;
      const int code =
          sqlite3_prepare_v2(db_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, &rest);
      Statement statement(prepared, sqlite3_finalize);
      const std::string message = sqlite3_errmsg(db_.get());
      if (code != SQLITE_OK && message.starts_with(kNoTable)) {
        AddTable(message.substr(kNoTable.size()));
        continue;
      }
      Check(code);
      sql.remove_prefix(static_cast<std::size_t>(rest - sql.data()));
      return statement;
    }
  }

  void AddTable(const std::string& name) {
    if (tables_.contains(name))
      throw Failure(StatusCode::kBadRequest, "SQL: a class's name needs double quotes, as in FROM \"{}\"",
                    name);
    const Status known = Guarded([&] { tables_.emplace(name, Table{{}, this, RelationNamed(view_, name)}); });
    if (known.code() == StatusCode::kUnknownClass)
      throw Failure(known.code(), "{}; the other tables are {}", known.message(),
                    fmt::join(kRelationNames, ", "));
    ThrowIfFailed(known);
    static const sqlite3_module module = Module();
    Check(sqlite3_create_module(db_.get(), name.c_str(), &module, &tables_.at(name)));
  }

  Node ObjectOf(sqlite3_value* value) const {
    return sqlite3_value_type(value) == SQLITE_INTEGER
               ? view_.Find(static_cast<std::uint64_t>(sqlite3_value_int64(value)))
               : view_.Find(TextOfValue(value));
  }

  static void Call(sqlite3_context* context, int count, sqlite3_value** values) {
    const auto* call = static_cast<std::pair<Database*, const Function*>*>(sqlite3_user_data(context));
    Database& self = *call->first;
    const Function& function = *call->second;
    const int code = self.Try([&] {
      const Node object = function.takes_object ? self.ObjectOf(values[0]) : kNoNode;
      if (object != kNoNode || !function.takes_object)
        SetResult(context, function.call(self.view_, object,
                                         function.takes_text ? TextOfValue(values[count - 1]) : ""));
    });
    if (code != SQLITE_OK) sqlite3_result_error_code(context, code);
  }

  static int Connect(sqlite3* db, void* given, int /*count*/, const char* const* /*words*/,
                     sqlite3_vtab** connected, char** /*error*/) {
    auto* table = static_cast<Table*>(given);
    std::string columns;
    const int code = table->database->Try([&] {
      for (const Relation::Column& column : table->relation.columns)
        columns += (columns.empty() ? "CREATE TABLE t(" : ",") + SqlQuoted(column.name, '"');
      columns += table->relation.key >= Relation::Key::kArgument ? ",_of HIDDEN)" : ")";
    });
    *connected = table;
    return code != SQLITE_OK ? code : sqlite3_declare_vtab(db, columns.c_str());
  }

  /// The plan's number is the column to group by, plus one. A key is its only argument.
  static int Plan(sqlite3_vtab* table, sqlite3_index_info* plan) {
    using enum Relation::Key;
    const Relation& relation = static_cast<Table*>(table)->relation;
    const auto columns = static_cast<int>(relation.columns.size());
    bool must_wait = relation.key == kArgument;
    for (int i = 0; i < plan->nConstraint && relation.key != kNone; ++i) {
      const auto& constraint = plan->aConstraint[i];
      if (constraint.op != SQLITE_INDEX_CONSTRAINT_EQ ||
          constraint.iColumn != (relation.key == kId ? 0 : columns))
        continue;
      must_wait = relation.key != kId;
      if (constraint.usable == 0) continue;
      plan->aConstraintUsage[i] = {1, 1};
      plan->estimatedCost = static_cast<double>(plan->estimatedRows = relation.key == kId ? 1 : 10);
      return SQLITE_OK;
    }
    plan->estimatedCost = static_cast<double>(plan->estimatedRows = 1'000'000);
#if SQLITE_VERSION_NUMBER >= 3038000
    if (sqlite3_vtab_distinct(plan) == 1 && plan->nOrderBy == 1 && plan->aOrderBy[0].desc == 0 &&
        plan->aOrderBy[0].iColumn < columns && plan->aOrderBy[0].iColumn >= 0) {
      plan->idxNum = plan->aOrderBy[0].iColumn + 1;
      plan->orderByConsumed = 1;
    }
#endif
    return must_wait ? SQLITE_CONSTRAINT : SQLITE_OK;
  }

  static int Start(sqlite3_vtab_cursor* base, int group_by, const char* /*text*/, int count,
                   sqlite3_value** values) {
    const Table& table = *static_cast<Table*>(base->pVtab);
    Database& self = *table.database;
    return self.Try([&] {
      static_cast<Cursor*>(base)->argument = count == 0 ? Cell{} : CellOf(values[0]);
      static_cast<Cursor*>(base)->scan.emplace(
          table.relation,
          table.relation.rows(count == 0 ? std::nullopt : std::optional(self.ObjectOf(values[0]))),
          group_by == 0 ? std::nullopt : std::optional<std::size_t>(group_by - 1), self.host_);
    });
  }

  static int Read(sqlite3_vtab_cursor* base, sqlite3_context* context, int number) {
    const Table& table = *static_cast<Table*>(base->pVtab);
    Cursor& cursor = *static_cast<Cursor*>(base);
    const auto column = static_cast<std::size_t>(number);
    return table.database->Try([&] {
      SetResult(context, column < table.relation.columns.size() ? cursor.scan->At(column) : cursor.argument);
    });
  }

  static sqlite3_module Module() {
    sqlite3_module module{};
    module.xConnect = Connect;
    module.xBestIndex = Plan;
    module.xDisconnect = [](sqlite3_vtab* /*table*/) { return SQLITE_OK; };
    module.xOpen = [](sqlite3_vtab* /*table*/, sqlite3_vtab_cursor** cursor) {
      return (*cursor = new (std::nothrow) Cursor{}) != nullptr ? SQLITE_OK : SQLITE_NOMEM;
    };
    module.xClose = [](sqlite3_vtab_cursor* cursor) {
      return delete static_cast<Cursor*>(cursor), SQLITE_OK;
    };
    module.xFilter = Start;
    module.xNext = [](sqlite3_vtab_cursor* cursor) {
      return static_cast<Cursor*>(cursor)->scan->Next(), SQLITE_OK;
    };
    module.xEof = [](sqlite3_vtab_cursor* cursor) {
      return static_cast<Cursor*>(cursor)->scan->is_over() ? 1 : 0;
    };
    module.xColumn = Read;
    module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
      return *id = static_cast<sqlite3_int64>(static_cast<Cursor*>(cursor)->scan->row_id()), SQLITE_OK;
    };
    return module;
  }

  HeapView& view_;
  Host& host_;
  std::exception_ptr failure_;
  std::map<std::string, Table> tables_;
  std::deque<std::pair<Database*, const Function*>> calls_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr,
                                                  sqlite3_close};  // Last, since closing uses the tables.
};

}  // namespace

std::string SqlQuoted(std::string text, char quote) {
  std::erase(text, '\0');
  ReplaceAll(text, std::string(1, quote), std::string(2, quote));
  return quote + text + quote;
}

QueryResult RunQuery(HeapView& view, Host& host, std::string_view sql, std::uint64_t first,
                     std::uint64_t rows) {
  return Database(view, host).Run(sql, first, rows);
}

}  // namespace heapcensus::explore
