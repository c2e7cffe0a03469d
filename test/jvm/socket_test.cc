#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "control/server.h"
#include "control/unix_socket.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;

struct Listening : JavaProcess {
  Listening() : JavaProcess({{}, {AgentPath("socket=control.sock"), "Leak"}}) {}
  std::string path() const { return folder() / "control.sock"; }

  std::string Say(const std::string& lines, const Words& prefix = {}) const {
    WriteFile(folder() / "input", lines);
    Process nc(Words{"sh", "-c", "exec \"$@\" < " + folder() / "input", "sh"} + prefix +
               Words{"nc", "-N", "-U", path()});
    nc.Wait();
    return nc.Out();
  }
};

void Send(const Descriptor& socket, const std::string& text) {
  ASSERT_EQ(send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL), static_cast<ssize_t>(text.size()));
}

TEST(Socket, IsASmallShell) {
  Listening jvm;
  EXPECT_EQ(fs::status(jvm.path()).permissions(), fs::perms(0600));
  const std::string answers = jvm.Say("count,class=Session\r\n\n tpo=3\n" + std::string(100'000, 'x') +
                                      "\nhelp\nstatus\nquit\nstop\n");
  EXPECT_THAT(answers, AllOf(HasSubstr("by socket"), HasSubstr("Leak$Session"),
                             HasSubstr("error 1: unknown command"), HasSubstr("maxpause=TIME"),
                             HasSubstr("Socket: " + jvm.path()), Not(HasSubstr("Disarmed"))));
  EXPECT_EQ(Occurrences(answers, "error 1: the line is over 16,384 bytes"), 1U);
  EXPECT_EQ(Json::parse(jvm.Say("count,class=Absent,format=json"))["error"]["code"], 2);
  EXPECT_EQ(jvm.Say("file=heap.txt"), "The answer is written to heap.txt.\n");
  EXPECT_THAT(jvm.Say("interval=1h"), HasSubstr("interval=1h"));
  EXPECT_EQ(jvm.Out(), "ready\n");
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
  EXPECT_FALSE(fs::exists(jvm.path()));
}

TEST(Socket, SilentSlowAndVanishedClientsHoldNothingUp) {
  Listening jvm;
  std::vector<Descriptor> silent;
  for (std::size_t i = 0; i < ControlServer::kMaxClients + 8; ++i) silent.push_back(ConnectTo(jvm.path()));
  const Descriptor slow = ConnectTo(jvm.path());
  std::string flood;
  for (int i = 0; i < 400; ++i) flood += "help\n";
  Send(slow, flood + "top=0,unfinis");
  Send(ConnectTo(jvm.path()), "suspects\nsuspects\n");
  EXPECT_THAT(jvm.Say("count,class=Session"), HasSubstr("20,000"));
  jvm.Tell("exit");
  EXPECT_EQ(jvm.Wait(), 0);
}

TEST(Socket, ChecksThePeerEvenIfTheFileIsOpenedUp) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  const Listening jvm;
  fs::permissions(jvm.folder().path(), fs::perms(0755));
  fs::permissions(jvm.path(), fs::perms(0666));
  Process stranger({"setpriv", "--reuid=65534", "nc", "-d", "-U", jvm.path()});
  stranger.Wait();
  EXPECT_EQ(stranger.Out(), "error 5: only the JVM's user and root may use this socket\n");
}

TEST(Socket, TakesOnlyAStaleSocketsPlace) {
  const Listening first;
  const JavaProcess second({{}, {"Leak"}});
  WriteFile(second.folder() / "notes", "keep");
  for (const std::string& path : {first.path(), second.folder() / "notes", std::string(200, 'x')}) {
    EXPECT_EQ(second.Load("socket:" + path), 3);
  }
  EXPECT_EQ(ReadFile(second.folder() / "notes"), "keep");
  first.Signal(SIGKILL);
  WaitUntil("the socket to go stale", [&] { return !ConnectTo(first.path()).valid(); });
  ASSERT_EQ(second.Load("socket:" + first.path()), 0);
  EXPECT_THAT(first.Say("status"), HasSubstr("pid " + std::to_string(second.pid())));
  ASSERT_EQ(second.Load("socket:none"), 0);
  EXPECT_FALSE(fs::exists(first.path()));
}

TEST(Socket, ServesTheCommandLineWhereAttachIsOff) {
  for (const char* flag : {"-XX:+DisableAttachMechanism", "-XX:-EnableDynamicAgentLoading"}) {
    Process java(JavaCommand({{}, {flag, AgentPath("socket=control-%p.sock"), "Leak"}}));
    java.AwaitOut("ready\n");
    const std::string pid = std::to_string(java.pid());
    for (const std::string& target : {pid, java.folder() / ("control-" + pid + ".sock")}) {
      EXPECT_THAT(Cli({"suspects", target}).Out(),
                  AllOf(HasSubstr("by socket"), HasSubstr("static Leak.SESSIONS holds")));
    }
    java.Tell("exit");
    EXPECT_EQ(java.Wait(), 0);
  }
}

}  // namespace
}  // namespace heapcensus::test
