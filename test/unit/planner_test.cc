#include "driver/planner.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/failure.h"

namespace heapcensus::test {
namespace {

using enum Method;
using testing::ElementsAre;
using testing::HasSubstr;

const Status kShortage{StatusCode::kOverBudget, "no room"};
const Status kFault{StatusCode::kInternal, "it crashed"};

/// A JVM whose methods succeed, unless a test says how they end.
class Planning : public testing::Test, public Engines {
 protected:
  bool Offers(Method method, const Task& /*task*/) override { return !absent_.contains(method); }

  Attempt Try(Method method, const Task& task, const std::optional<Findings>& /*so_far*/) override {
    tried_.push_back(method);
    if (task.dump) dumpers_.push_back(method);
    if (endings_.contains(method)) return endings_[method];
    Findings findings;
    if (WantsSuspects(task)) findings.census.suspects.emplace();
    return {findings, {}};
  }

  Answer Plan(const std::string& request, bool dumps = false) {
    Task task{.request = *ParseRequest(request)};
    if (dumps) task.dump.emplace();
    const Cancellation never;
    Budget budget(task.request, Container("/absent"), never);
    Answer answer;
    RunAttempts(task, *this, budget, answer);
    return answer;
  }

  std::set<Method> absent_{kMarking, kStoppedMarking};
  std::map<Method, Attempt> endings_;
  std::vector<Method> tried_;
  std::vector<Method> dumpers_;
};

TEST_F(Planning, OneSnapshotIsUsuallyAll) {
  EXPECT_THAT(Plan("suspects").report.warnings, testing::IsEmpty());
  EXPECT_THAT(tried_, ElementsAre(kSnapshot));
}

TEST_F(Planning, AShortageNeverLeadsToAWalk) {
  endings_[kSnapshot] = endings_[kStoppedSnapshot] = endings_[kScan] = {std::nullopt, kShortage};
  EXPECT_EQ(Guarded([&] { Plan("suspects"); }).code(), StatusCode::kOverBudget);
  EXPECT_THAT(tried_, ElementsAre(kSnapshot, kStoppedSnapshot, kScan));
}

TEST_F(Planning, AShallowHistogramSaysWhatItReplaces) {
  endings_[kSnapshot] = endings_[kStoppedSnapshot] = {std::nullopt, kShortage};
  const Report report = Plan("histogram").report;
  EXPECT_TRUE(report.shallow && !report.complete);
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("no room")));
}

TEST_F(Planning, AFaultLeadsToAWalkWithAWarningAndWithoutADump) {
  endings_[kSnapshot] = {std::nullopt, kFault};
  EXPECT_THAT(Plan("histogram", true).report.warnings,
              ElementsAre(HasSubstr("it crashed"), HasSubstr("a dump needs")));
  EXPECT_THAT(tried_, ElementsAre(kSnapshot, kWalk));
  EXPECT_THAT(dumpers_, ElementsAre(kSnapshot));
}

TEST_F(Planning, AShallowWalkAfterAFaultIsNotSilent) {
  endings_[kScan] = endings_[kGuidedScan] = {std::nullopt, kFault};
  EXPECT_THAT(Plan("shallow").report.warnings, ElementsAre(HasSubstr("it crashed")));
  EXPECT_THAT(tried_, ElementsAre(kScan, kGuidedScan, kShallowWalk));
}

TEST_F(Planning, AFinishedDumpIsKeptAndNotWrittenAgain) {
  Findings only_dumped;
  only_dumped.dump = {1234, 0};
  endings_[kSnapshot] = {only_dumped, kShortage};
  const Answer answer = Plan("suspects", true);
  EXPECT_TRUE(answer.report.census.suspects);
  EXPECT_EQ(answer.dump.value_or(WrittenDump{}).bytes, 1234U);
  EXPECT_THAT(dumpers_, ElementsAre(kSnapshot));
}

TEST_F(Planning, WhatNeedsAddressesGetsNoOtherMethod) {
  endings_[kSnapshot] = {std::nullopt, kFault};
  EXPECT_EQ(Guarded([&] { Plan("waste"); }).message(), "it crashed");
  EXPECT_THAT(tried_, ElementsAre(kSnapshot));
}

}  // namespace

}  // namespace heapcensus::test
