// The agent's turns, queue and cancellation, with no JVM behind them.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "agent/requests/commands.h"
#include "agent/requests/firing.h"
#include "agent/requests/last_reports.h"
#include "base/failure.h"
#include "test/support/process.h"

namespace heapcensus::test {
namespace {

using agent::Slot;

class FakeTaskRunner final : public TaskRunner {
 public:
  Answer Run(const Task& task, const Cancellation& cancellation) override {
    const std::lock_guard its_turn(turn());
    ++started;
    while (task.trigger == endless && !cancellation.cancelled()) std::this_thread::yield();
    if (const char* reason = cancellation.reason()) throw Failure(StatusCode::kUnavailable, "{}", reason);
    Answer answer{BareReport(task.request.command, task.trigger), std::vector<ClassRow>(), {}};
    answer.report.has_census = true;
    answer.report.census.totals.count = ++answered_;
    return answer;
  }

  Report BareReport(Command command, Trigger trigger) const override {
    Report report;
    report.command = command;
    report.trigger = trigger;
    report.has_census = false;
    return report;
  }

  std::optional<Trigger> endless;  ///< Its tasks end only when they are cancelled.
  std::atomic<int> started = 0;

 private:
  std::uint64_t answered_ = 0;
};

class AgentContext : public testing::Test {
 protected:
  AgentContext() {
    context_.worker.Start([&] {
      thread_ = std::thread([&] {
        while (working_) context_.worker.Step();
      });
    });
  }

  ~AgentContext() override {
    context_.worker.Post([&] { working_ = false; });
    thread_.join();
  }

  std::shared_ptr<agent::ArmedRequest> Armed(const std::string& options) const {
    const std::string text = "file=" + folder_ / "r.json" + ',' + options;
    return std::make_shared<agent::ArmedRequest>(*ParseRequest(text), text);
  }

  std::string Written() const { return ReadFile(folder_ / "r.json"); }

  TempDir folder_;
  FakeTaskRunner runner_;
  agent::AgentContext context_{runner_};
  std::atomic<bool> working_ = true;
  std::thread thread_;
};

TEST_F(AgentContext, WritesReportsInTheOrderInWhichTheyWereMade) {
  const auto armed = Armed("");
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < 20; ++i) {
      callers.emplace_back([&] { RunNow(context_, *armed->request, {Trigger::kApi, true}); });
      callers.emplace_back(
          [&] { context_.worker.Post([&] { Fire(context_, *armed, {Trigger::kSignal}); }).wait(); });
    }
  }
  const std::string text = Written();
  std::size_t at = 0;
  for (int number = 1; number <= 40; ++number) {
    at = text.find(fmt::format("\"totals\":{{\"count\":{},", number), at);
    ASSERT_NE(at, std::string::npos) << number;
  }
}

TEST_F(AgentContext, AShutdownCancelsAnAttachedRequestAndStillWritesTheLastReports) {
  runner_.endless = Trigger::kAttach;
  const auto cached = Armed("cachesize=5");
  Fire(context_, *cached, {Trigger::kInterval});
  context_.triggers.Arm(Slot::kExit, Armed("exit"));
  auto attached = std::async(std::launch::async, [&] {
    return Guarded([&] { RunNow(context_, Request(), {Trigger::kAttach, true}); });
  });
  WaitUntil("its task", [&] { return runner_.started == 2; });
  context_.routine.Cancel(agent::kShuttingDown);
  WriteLastReports(context_);
  EXPECT_EQ(attached.get().message(), agent::kShuttingDown);
  EXPECT_THAT(Written(), testing::ContainsRegex("\"interval\".*\n.*\"exit\""));
}

TEST_F(AgentContext, StopNeverComesBetweenArmingAndItsSetUp) {
  bool set_up = false;  // Only the lock on changes guards this.
  int undone = 0;
  std::jthread stopping([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) RunNow(context_, *ParseRequest("stop"), {Trigger::kSocket, true});
  });
  const auto armed = Armed("oom");
  for (int seen = 0; seen < 50; std::this_thread::yield()) {
    const auto changing = context_.triggers.LockChanges();
    context_.triggers.Arm(Slot::kOom, armed, [&] {
      EXPECT_TRUE(std::exchange(set_up, false));
      ++undone;
    });
    set_up = true;
    seen = undone;
  }
}

TEST_F(AgentContext, UrgentJobsOvertakeRoutineOnes) {
  std::promise<void> go;
  std::string order;
  const std::future<void> gone = go.get_future();
  context_.worker.Post([&] { gone.wait(); }, agent::Worker::Urgency::kUrgent);
  const auto routine = context_.worker.Post([&] { order += 'r'; });
  context_.worker.Post([&] { order += 'u'; }, agent::Worker::Urgency::kUrgent);
  go.set_value();
  routine.wait();
  EXPECT_EQ(order, "ur");
}

}  // namespace

}  // namespace heapcensus::test
