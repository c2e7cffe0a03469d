// The command line, with JVMs that cannot answer.

#include <sys/resource.h>

#include <csignal>
#include <list>

#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

TEST(Waiting, EndsAtTheTimeoutWhenTheJvmIsFrozen) {
  const JavaProcess jvm({{}, {AgentPath("socket=control"), "Leak"}});
  jvm.Signal(SIGSTOP);
  const Cli cli({jvm.folder() / "control", "--timeout", "100ms"});
  EXPECT_EQ(cli.code, 7);
  EXPECT_THAT(cli.Err(), HasSubstr("no answer within the timeout of 100"));
}

TEST(Waiting, SaysThatTheJvmHasNoFreeDescriptor) {
  const JavaProcess jvm({{}, {"Leak"}});
  const rlimit few{3, 3};
  ASSERT_EQ(prlimit(jvm.pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  const Cli cli({std::to_string(jvm.pid())});
  EXPECT_EQ(cli.code, 7);
  EXPECT_THAT(cli.Err(), HasSubstr("no free file descriptor"));
  EXPECT_EQ(jvm.Out(), "ready\n");
}

TEST(Waiting, SaysThatTheJvmHasEnded) {
  const JavaProcess jvm({{}, {"Leak"}, {"env", "HEAPCENSUS_FAULT=spin"}});
  Process cli({"env", "HEAPCENSUS_LIBRARY=" + Built("test/libfaulty_agent.so"), Built("heapcensus"),
               std::to_string(jvm.pid())});
  WaitUntil("the helper", [&] { return !jvm.Children().empty(); });
  jvm.Signal(SIGKILL);
  EXPECT_EQ(cli.Wait(), 7);
  EXPECT_THAT(cli.Err(), HasSubstr("has ended before it answered"));
}

TEST(Waiting, AnAgentFromTheLaunchNeedsNoAttachListener) {
  Process jvm(JavaCommand({{}, {"-XX:-StartAttachListener", AgentPath(""), "Leak"}}));
  jvm.AwaitOut("ready");
  const Cli cli({"-o", "json", std::to_string(jvm.pid())});
  EXPECT_EQ(ReportsIn(cli.Out()).at(0)["trigger"], "attach");
  EXPECT_THAT(ReadFile(fmt::format("/proc/{}/net/unix", jvm.pid())),
              Not(HasSubstr(fmt::format(".java_pid{}.", jvm.pid()))));
  Process closed(JavaCommand({{}, {AgentPath(""), "-XX:+DisableAttachMechanism", "Leak"}}));
  closed.AwaitOut("ready");
  EXPECT_EQ(Cli({std::to_string(closed.pid())}).code, 7);
}

TEST(Messages, KeepTheUsersOwnWords) {
  const TempDir folder;
  const Cli cli({"render", folder / "profile=x.json"});
  EXPECT_NE(cli.code, 0);
  EXPECT_THAT(cli.Err(), HasSubstr("profile=x.json"));
}

TEST(Waiting, ManyFirstAttachesPutNoThreadDumpInTheLog) {
  Process jvm(JavaCommand({{}, {"-XX:-StartAttachListener", "Leak"}}));
  jvm.AwaitOut("ready");
  std::list<Process> commands;
  for (int i = 0; i < 16; ++i)
    commands.emplace_back(Words{Built("heapcensus"), "status", std::to_string(jvm.pid())});
  for (Process& command : commands) EXPECT_EQ(command.Wait(), 0) << command.Err();
  EXPECT_EQ(jvm.Out(), "ready\n");
}

}  // namespace
}  // namespace heapcensus::test
