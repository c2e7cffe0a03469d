// The command line, on JVMs whose attach listener is not running yet.

#include <unistd.h>

#include <csignal>

#include "control/unix_socket.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;

constexpr int kUnreachable = 7;
const Words kAsNobody{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"};

/// Started as users start theirs, from a folder that any user can read.
class PlainJvm {
 public:
  explicit PlainJvm(const JvmConfig& config = {}, const Words& flags = {}, const Words& prefix = {})
      : process_(Command(config, flags, prefix)) {
    process_.AwaitOut("ready\n");
  }
  PlainJvm(PlainJvm&&) = delete;
  ~PlainJvm() { unlink(("/tmp/.java_pid" + pid()).c_str()); }

  Process* operator->() { return &process_; }
  std::string pid() const { return std::to_string(process_.pid()); }

 private:
  Words Command(const JvmConfig& config, const Words& flags, const Words& prefix) {
    fs::copy(Built("fixtures"), classes_.path());
    fs::permissions(classes_.path(), fs::perms(0755));
    return prefix + Words{config.Home().value() / "bin/java", "-XX:-UsePerfData", "-cp", classes_.path()} +
           flags + Words{"Leak"};
  }

  TempDir classes_;
  Process process_;
};

void ExpectSessions(const Cli& cli) {
  ASSERT_EQ(cli.code, 0) << cli.Err();
  EXPECT_EQ(Row(Json::parse(cli.Out()), "Leak$Session")["count"], 20000);
}

const Words kCount{"count", "--class", "Session", "-o", "json"};

bool CanMakeNamespaces() { return Process({"unshare", "--mount", "--pid", "--fork", "true"}).Wait() == 0; }

class CommandLine : public OnEachJvm {};

TEST_P(CommandLine, AttachesByItselfAndPrintsInTheCallersTerminal) {
  PlainJvm jvm(GetParam());
  for (int i = 0; i < 2; ++i) ExpectSessions(Cli(kCount + Words{jvm.pid()}));
  EXPECT_EQ(jvm->Out(), "ready\n");
  const Cli unknown({"count", "--class=Sesion", jvm.pid()});
  EXPECT_EQ(unknown.code, 2);
  EXPECT_THAT(unknown.Err(), HasSubstr("did you mean Leak$Session"));
}

TEST_P(CommandLine, ReachesAnotherUsersJvmInItsOwnNamespaces) {
  if (geteuid() != 0 || !CanMakeNamespaces()) GTEST_SKIP() << "needs root and namespaces";
  // It gets an empty /tmp with only its JDK and classes, and no sight of our library.
  const std::string script =
      R"(mount --bind "$1" /mnt && cd "$2" && mount -t tmpfs none "$2" && mount -t tmpfs none /tmp &&
      cp -r fixtures /tmp/classes && cd / && shift 2 && exec "$@" /mnt/bin/java -cp /tmp/classes Leak)";
  Process container(Words{"unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c",
                          script, "sh", GetParam().Home().value(), Built("")} +
                    kAsNobody);
  container.AwaitOut("ready\n");
  const std::string pid = std::to_string(container.Children().at(0));
  EXPECT_THAT(Cli({"list"}).Out(),
              testing::ContainsRegex(pid + " +65534 .* Leak \\(pid 1 in its container\\)"));

  ExpectSessions(Cli(kCount + Words{pid}));
  const Cli saved({"-f", "heap.txt", pid});
  EXPECT_THAT(ReadFile(saved.folder() / "heap.txt"), HasSubstr(kLastLine));
  // The copy of the library is gone, and yet the next command meets the same agent.
  EXPECT_EQ(Json::parse(Cli({"status", "-o", "json", pid}).Out())["status"]["recent"].size(), 2U);
  EXPECT_THAT(Cli({"-o", "prometheus", pid}).Out(),
              testing::ContainsRegex(R"(pid="1",host="[^"]+",pid_namespace="[0-9]+")"));
  for (const auto& entry : fs::directory_iterator("/proc/" + pid + "/root/tmp")) {
    EXPECT_THAT(entry.path().filename().string(), Not(testing::ContainsRegex("heapcensus|attach_pid")));
  }
}

INSTANTIATE_TEST_SUITE_P(Jdks, CommandLine, testing::ValuesIn(ChosenOr({{0}, {8}, {11}, {21}, {25}})),
                         testing::PrintToStringParamName());

TEST(CliUsage, BadArgumentsNameTheCauseAndTheRemedy) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "Examples"},
      {{"--tpo", "3", "1"}, "did you mean --top?"},
      {{"--thresh", "85%", "1"}, "did you mean --threshold?"},
      {{"suspect", "1"}, "did you mean suspects?"},
      {{"--top", "many", "1"}, "as in --top 20"},
      {{"1", "--top"}, "--top needs a value"},
      {{"--oom=no", "1"}, "--oom or --no-oom"},
      {{"paths", "1"}, "paths --class java.lang.String"},
      {{"--class", "a\nb", "1"}, "line break"},
      {{"suspects"}, "give one JVM"},
      {{"render", "--depth", "3", "a.json"}, "does not take --depth"}};
  for (const auto& [arguments, message] : cases) {
    const Cli cli(arguments);
    EXPECT_EQ(cli.code, 1) << message;
    EXPECT_THAT(cli.Err(), HasSubstr(message));
    EXPECT_EQ(cli.Out(), "");
  }
  EXPECT_THAT(Cli({"--version"}).Out(), testing::MatchesRegex("heapcensus [0-9.]+\n"));
  EXPECT_THAT(Cli({"--help"}).Out(),
              AllOf(HasSubstr("-I, --include NAME"), HasSubstr("--no-oom"), HasSubstr("Exit status")));
}

TEST(CliUsage, FindsAJvmByItsJarAndArmsItWithTheCallersPaths) {
  const TempDir folder;
  const std::string name = folder.path().filename().string() + ".jar";
  Process jar(
      {JvmConfig().Home().value() / "bin/jar", "cfe", folder / name, "Leak", "-C", Built("fixtures"), "."});
  ASSERT_EQ(jar.Wait(), 0);
  JavaProcess jvm({{}, {"-jar", folder / name, "--password=secret"}});
  EXPECT_THAT(Cli({"list"}).Out(), AllOf(HasSubstr(name + '\n'), Not(HasSubstr("secret"))));
  const Cli armed({"--signal", "USR1", "-f", "a,b.json", "-X", "java.*", name});
  EXPECT_THAT(armed.Out(), HasSubstr("Armed\n  USR1")) << armed.Err();
  jvm.Signal(SIGUSR1);
  EXPECT_EQ(RowsNamed(AwaitReports(armed.folder() / "a,b.json", 1)[0]["classes"], "java.*").size(), 0U);
  EXPECT_EQ(Cli({"stop", name}).Out(), "Disarmed 1 trigger.\n");

  const JavaProcess twin({{}, {"-jar", folder / name}});
  EXPECT_THAT(Cli({name}).Err(), HasSubstr("several JVMs"));
  EXPECT_THAT(Cli({"-f", "absent/heap.txt", std::to_string(twin.pid())}).Err(),
              HasSubstr("create the folder or point -f"));
}

TEST(CliUsage, ColourIsForTerminalsThatWantIt) {
  PlainJvm jvm;
  const auto in_terminal = [&](const std::string& no_color) {
    Process script({"env", "TERM=xterm", no_color, "script", "-qec",
                    Built("heapcensus") + " suspects " + jvm.pid(), "/dev/null"});
    EXPECT_EQ(script.Wait(), 0);
    return script.Out();
  };
  EXPECT_THAT(in_terminal("NO_COLOR="), HasSubstr("\x1b[1mSuspect 1"));
  EXPECT_THAT(in_terminal("NO_COLOR=1"), AllOf(HasSubstr("\nSuspect 1"), Not(HasSubstr("\x1b[1"))));
  EXPECT_THAT(Cli({"suspects", jvm.pid()}).Out(), Not(HasSubstr("\x1b")));
}

TEST(CliUsage, ShowsProgressLeavesTheAttachListenerFreeAndCancelsOnCtrlC) {
  JavaProcess jvm({{}, {"Leak"}, {"env", "HEAPCENSUS_FAULT=spin"}});
  const std::string library = jvm.folder() / "libheapcensus.so";
  fs::copy(Built("test/libfaulty_agent.so"), library);
  Process terminal({"env", "TERM=xterm", "HEAPCENSUS_LIBRARY=" + library, "script", "-qefc",
                    "exec env --default-signal=INT " + Built("heapcensus") + ' ' + std::to_string(jvm.pid()),
                    "/dev/null"});
  terminal.AwaitOut("Ctrl-C cancels");
  WaitUntil("the helper", [&] { return !jvm.Children().empty(); });
  EXPECT_THAT(jvm.Attach({"jcmd", "VM.uptime"}), HasSubstr(" s"));
  const auto row_of = [](pid_t pid) { return testing::ContainsRegex("\n *" + std::to_string(pid) + ' '); };
  EXPECT_THAT(Cli({"list"}).Out(), testing::AllOf(row_of(jvm.pid()), Not(row_of(jvm.Children().at(0)))));
  EXPECT_EQ(Cli({"status", std::to_string(jvm.pid())}).code, 0);
  terminal.Tell("\x03");
  EXPECT_EQ(terminal.Wait(), 130);
  WaitUntil("the helper's end", [&] { return jvm.Children().empty(); });
}

TEST(CliUsage, WorksWhereTheHeapHasNoRoomForAThread) {
  JavaProcess jvm({{0, "Serial"}, {"-Xmx32m", "FullHeap"}});
  ASSERT_EQ(jvm.Load("help,file=help.txt"), 0);
  ASSERT_EQ(jvm.Converse(""), "ready");
  const Cli cli({"-o", "html", std::to_string(jvm.pid())});
  EXPECT_THAT(cli.Out(), HasSubstr("static FullHeap.chain holds")) << cli.Err() << jvm.Err();
}

void ExpectRefusal(const std::string& target, const std::string& message, const Words& prefix = {}) {
  const Cli cli({target}, prefix);
  EXPECT_EQ(cli.code, kUnreachable);
  EXPECT_THAT(cli.Err(), HasSubstr(message));
}

TEST(CliRefusals, NeverSignalsWhatTheSignalWouldKill) {
  Process other({"cat"});
  EXPECT_EQ(other.Converse("up"), "up");
  ExpectRefusal(std::to_string(other.pid()), "(cat) is no JVM");
  EXPECT_EQ(other.Converse("alive"), "alive");

  // It has the JVM's library, and no handler yet.
  Process starting({JvmConfig().Home().value() / "bin/java", "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:+PauseAtStartup", "-version"});
  const std::string pid = std::to_string(starting.pid());
  WaitUntil("the pause", [&] { return fs::exists(starting.folder() / ("vm.paused." + pid)); });
  ExpectRefusal(pid, "still starting");
  EXPECT_TRUE(starting.Running());

  PlainJvm reduced({}, {"-Xrs"});
  ExpectSessions(Cli(kCount + Words{reduced.pid()}));
  fs::remove("/tmp/.java_pid" + reduced.pid());
  ExpectRefusal(reduced.pid(), "-Xrs");
  EXPECT_EQ(reduced->Converse("alive"), "alive");
}

TEST(CliRefusals, NamesEachCause) {
  ExpectRefusal("999999999999", "no process has pid");
  ExpectRefusal("NoSuchMainClassRuns", "no running JVM");
  PlainJvm closed({}, {}, {"env", "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism"});
  ExpectRefusal(closed.pid(), "-XX:+DisableAttachMechanism; drop that flag");
  EXPECT_EQ(closed->Out(), "ready\n");
  PlainJvm fixed({}, {"-XX:-EnableDynamicAgentLoading"});
  ExpectRefusal(fixed.pid(), "socket=PATH");
  EXPECT_THAT(Cli({fixed.pid()}, {"env", "HEAPCENSUS_LIBRARY=/absent.so"}).Err(),
              HasSubstr("cannot find /absent.so"));
  PlainJvm jvm;
  ExpectRefusal(jvm.pid(), "cannot load the library",
                {"env", "HEAPCENSUS_LIBRARY=" + Built("fixtures/Leak.class")});
  jvm->Signal(SIGSTOP);
  WaitUntil("the stop",
            [&] { return ReadFile("/proc/" + jvm.pid() + "/stat").find(") T ") != std::string::npos; });
  ExpectRefusal(jvm.pid(), "kill -CONT");
}

TEST(CliRefusals, FollowsNoLinkInPlaceOfTheAttachSocket) {
  const TempDir folder;
  const Descriptor elsewhere = ListenAt(folder / "socket");
  PlainJvm jvm;
  const fs::path link = "/tmp/.java_pid" + jvm.pid();
  fs::remove(link);
  fs::create_symlink(folder / "socket", link);
  ExpectSessions(Cli(kCount + Words{jvm.pid()}));
  EXPECT_FALSE(AcceptFrom(elsewhere).valid());
}

TEST(CliRefusals, NamesWhatAContainerOrAnotherUserLacks) {
  if (geteuid() != 0 || !CanMakeNamespaces()) GTEST_SKIP() << "needs root and namespaces";
  PlainJvm roots;
  const TempDir open;
  fs::permissions(open.path(), fs::perms(0755));
  fs::copy(Built("heapcensus"), open.path());
  Process nobody(kAsNobody + Words{open / "heapcensus", roots.pid()});
  EXPECT_EQ(nobody.Wait(), kUnreachable);
  EXPECT_THAT(nobody.Err(), HasSubstr("belongs to uid 0"));

  for (const auto& [options, message] : {std::pair("ro", "writable /tmp"), {"noexec", "mounted noexec"}}) {
    const std::string script =
        R"(mount -t tmpfs none /mnt && cp -r "$1/fixtures" /mnt && mount -t tmpfs none "$1" &&
        mount -t tmpfs -o "$2" none /tmp && exec "$3" -cp /mnt/fixtures Leak)";
    Process container({"unshare", "--mount", "sh", "-c", script, "sh", Built(""), options,
                       JvmConfig().Home().value() / "bin/java"});
    container.AwaitOut("ready\n");
    ExpectRefusal(std::to_string(container.pid()), message);
  }
}

}  // namespace
}  // namespace heapcensus::test
