#include "heapcensus/output.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <future>

#include "system/pipe.h"
#include "test/support/process.h"

namespace heapcensus::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

Status Save(const std::string& path, const std::string& text, unsigned mode = 0600) {
  const auto output = OpenFileOutput(path, mode);
  if (!output.ok()) return output.status();
  const Status written = (*output)->Write(text);
  return written.ok() ? (*output)->Finish() : written;
}

TEST(FileOutput, CreatesPrivatelyAndAppends) {
  const TempDir folder;
  ASSERT_TRUE(Save(folder / "a", "one\n").ok());
  ASSERT_TRUE(Save(folder / "a", "two\n", 0666).ok());
  EXPECT_EQ(ReadFile(folder / "a"), "one\ntwo\n");
  EXPECT_EQ(fs::status(folder / "a").permissions(), fs::perms(0600));
  ASSERT_TRUE(Save(folder / "b", "", 0666).ok());
  EXPECT_EQ(fs::status(folder / "b").permissions(), fs::perms(0666));
}

TEST(FileOutput, RefusesLinksInAWorldWritableFolder) {
  const TempDir folder;
  WriteFile(folder / "private/victim", "precious");
  fs::create_directory(folder / "open");
  fs::permissions(folder / "open", fs::perms(01777));
  fs::create_symlink(folder / "private/victim", folder / "open/file");
  fs::create_symlink(folder / "private/new", folder / "open/dangling");
  fs::create_symlink(folder / "private", folder / "open/folder");
  fs::create_hard_link(folder / "private/victim", folder / "open/hard");
  fs::create_symlink("../open/file", folder / "private/indirect");
  for (const char* name :
       {"open/file", "open/dangling", "open/folder/victim", "open/hard", "private/indirect"}) {
    EXPECT_THAT(Save(folder / name, "x").message(), HasSubstr("world-writable")) << name;
  }
  EXPECT_EQ(ReadFile(folder / "private/victim"), "precious");
  EXPECT_FALSE(fs::exists(folder / "private/new"));
}

TEST(FileOutput, FollowsOtherLinks) {
  const TempDir folder;
  fs::create_directory(folder / "real");
  fs::create_symlink("real", folder / "logs");
  ASSERT_TRUE(Save(folder / "logs/a", "x").ok());
  EXPECT_EQ(ReadFile(folder / "real/a"), "x");

  Pipe pipe = OpenPipe();
  ASSERT_EQ(Save("/dev/fd/" + std::to_string(pipe.write_end.get()), "y").message(), "");
  char got = 0;
  ASSERT_EQ(read(pipe.read_end.get(), &got, 1), 1);
  EXPECT_EQ(got, 'y');
}

TEST(FileOutput, NamesCauseAndRemedy) {
  const TempDir folder;
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT(Save(folder / "no/a", "x").message(), HasSubstr("create the folder"));
  EXPECT_THAT(Save(folder.path(), "x").message(), HasSubstr("add a file name"));
  EXPECT_THAT(Save(folder / "fifo", "x").message(), HasSubstr("nobody reads"));
  EXPECT_THAT(Save(folder / "loop", "x").message(), testing::ContainsRegex("[Ss]ymbolic link"));
  EXPECT_THAT(Save("/dev/full", "x").message(), HasSubstr("free some space"));
}

TEST(FileOutput, TakesAnUnfinishedReportBackOut) {
  const TempDir folder;
  ASSERT_TRUE(OpenFileOutput(folder / "unused").ok());
  EXPECT_FALSE(fs::exists(folder / "unused"));

  WriteFile(folder / "a", "whole\n");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{10, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const Status status = Save(folder / "a", "too long to fit\n");
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  EXPECT_THAT(status.message(), HasSubstr("size limit"));
  EXPECT_EQ(ReadFile(folder / "a"), "whole\n");
}

TEST(FileOutput, LeavesOtherWritersWorkAlone) {
  const TempDir folder;
  {
    const auto rotated = OpenFileOutput(folder / "a");
    fs::rename(folder / "a", folder / "a.1");
    WriteFile(folder / "a", "new");
    const auto unfinished = OpenFileOutput(folder / "b");
    ASSERT_TRUE((*unfinished)->Write("ours ").ok());
    ASSERT_TRUE(Save(folder / "b", "theirs").ok());
  }
  EXPECT_EQ(ReadFile(folder / "a"), "new");
  EXPECT_EQ(ReadFile(folder / "b"), "ours theirs");
}

TEST(StreamOutput, SurvivesAClosedPipe) {
  Pipe pipe = OpenPipe();
  pipe.read_end.Close();
  EXPECT_THAT(StreamOutput(pipe.write_end.get(), "the pipe").Write("x").message(),
              HasSubstr("reader has gone"));
}

TEST(StreamOutput, NeverBlocksWhenAnotherWriterTakesTheLastRoom) {
  for (int round = 0; round < 50; ++round) {
    const Pipe pipe = OpenPipe();
    const auto fill = [&] {
      return StreamOutput(pipe.write_end.get(), "the pipe", std::chrono::milliseconds(1))
          .Write(std::string(1 << 20, 'x'));
    };
    auto other = std::async(std::launch::async, fill);
    EXPECT_FALSE(fill().ok());
    EXPECT_FALSE(other.get().ok());
  }
}

TEST(StreamOutput, GivesUpOnAReaderThatTakesNothing) {
  const Pipe pipe = OpenPipe();
  StreamOutput output(pipe.write_end.get(), "the pipe", std::chrono::milliseconds(1));
  EXPECT_THAT(output.Write(std::string(4 << 20, 'x')).message(), HasSubstr("took nothing"));
}

}  // namespace
}  // namespace heapcensus::test
