#include <filesystem>
#include <map>

#include "hprof/format.h"
#include "test/jvm/matchers.h"

namespace heapcensus::test {
namespace {

/// A JVM's dump of about 30 MB, in a folder that is the cache's too.
class Arrival : public testing::Test {
 protected:
  Arrival() {
    const JavaProcess jvm({{}, {"Shop", "600000"}});
    jvm.Attach({"jcmd", "GC.heap_dump " + path_});
  }

  void Shell(const std::string& command) const {
    Process shell({"sh", "-ec", "cd " + folder_.path().string() + "; " + command});
    ASSERT_EQ(shell.Wait(), 0) << shell.Err();
  }

  Words Here() const { return {"env", "-C", folder_.path(), "XDG_CACHE_HOME=" + folder_.path().string()}; }

  /// All that does not differ between two readings.
  std::string Objects(const Words& arguments, const Words& prefix = {}) const {
    const Cli cli(Words{"objects", "--top", "3", "-o", "json"} + arguments, Here() + prefix);
    if (cli.code != 0) return cli.Err();
    const Json report = Json::parse(cli.Out());
    return Json{report["totals"], report["objects"], report["warnings"]}.dump();
  }

  std::vector<Path> IndexFiles() const {
    std::error_code absent;
    const std::filesystem::directory_iterator files(folder_ / "heapcensus/index", absent);
    return {begin(files), end(files)};
  }

  TempDir folder_;
  std::string path_ = folder_ / "heap.hprof";
};

TEST_F(Arrival, ArchivesAreKnownByTheirContents) {
  Shell(
      "echo log > app.log; zip -q1 a app.log heap.hprof; mv a.zip Shop; gzip -1k heap.hprof; tar cf inner "
      "heap.hprof.gz; zstd -q1 heap.hprof -o z;"
      "tar c heap.hprof | xz -0 > x; ln heap.hprof second; tar --hard-dereference -cf two heap.hprof second; "
      "tar cf none app.log;"
      "head -c 4000000 heap.hprof.gz > short; cp heap.hprof.gz bad; printf XXXX | dd of=bad bs=1 "
      "seek=3000000 conv=notrunc;"
      "printf '\\000\\022portable heap dump' > phd; printf "
      "'\\177ELF\\2\\1\\1\\0\\0\\0\\0\\0\\0\\0\\0\\0\\4\\0' > core; printf 'JAVA PROFILE 1.0.3\\0' > "
      "android");
  const std::string expected = Objects({"--no-index", path_});
  ASSERT_THAT(expected, HasSubstr("Shop.ORDERS"));
  for (const char* name : {"Shop", "inner", "z", "x"}) EXPECT_EQ(Objects({name}), expected) << name;
  EXPECT_EQ(Objects({"--member", "second", "two"}), expected);
  for (const auto& [name, message] :
       std::map<std::string, std::string>{{"two", "--member among: heap.hprof, second"},
                                          {"none", "no heap dump in it"},
                                          {"short", "cut short"},
                                          {"bad", "is damaged"},
                                          {"phd", "OpenJ9"},
                                          {"core", "jhsdb jmap"},
                                          {"android", "hprof-conv"},
                                          {"app.log", "is no heap dump"}})
    EXPECT_THAT(Objects({name}), HasSubstr(message)) << name;
  EXPECT_THAT(Objects({"z"}, {"prlimit", "--fsize=1000000"}), HasSubstr("set TMPDIR"));
}

TEST_F(Arrival, ThePartsThatAKilledJvmLeavesAreReadWithIt) {
  const std::string whole = ReadFile(path_);
  std::vector<std::size_t> segments;
  for (std::size_t at = 31; at < whole.size();) {
    if (whole[at] == hprof::kSegment) segments.push_back(at);
    std::size_t length = 0;
    for (const char byte : whole.substr(at + 5, 4)) length = length << 8 | static_cast<std::uint8_t>(byte);
    at += 9 + length;
  }
  ASSERT_GT(segments.size(), 10U);
  // It was killed while it joined the first part to the dump.
  WriteFile(folder_ / "cut", whole.substr(0, segments[2] + 1000));
  EXPECT_THAT(Cli({"objects", "cut"}, Here()).Out(),
              AllOf(HasSubstr("in the missing part of this dump"), Not(HasSubstr("the JVM itself"))));
  WriteFile(folder_ / "cut.p0", whole.substr(segments[1], segments[6] - segments[1]));
  WriteFile(folder_ / "cut.p1", whole.substr(segments[6], whole.size() - 9 - segments[6]));
  Shell("tar cf all cut cut.p0 cut.p1");
  for (const char* name : {"cut", "all"})
    EXPECT_THAT(Cli({"suspects", name}, Here()).Out(),
                AllOf(HasSubstr("static Shop.ORDERS holds"), HasSubstr("with 75,000 entries"),
                      HasSubstr("with the 2 parts")));
}

TEST_F(Arrival, TheIndexIsOnlyACache) {
  const std::string expected = Objects({"--no-index", path_});
  EXPECT_THAT(IndexFiles(), testing::IsEmpty());
  EXPECT_EQ(Objects({path_}, {"env", "XDG_CACHE_HOME=/proc/absent", "TMPDIR=/absent"}), expected);
  EXPECT_EQ(Objects({path_}, {"prlimit", "--fsize=100000"}), expected);
  Shell("rm -rf heapcensus");

  Process other(
      Here() + Words{Built("heapcensus"), "query", "--values", "SELECT count(*) FROM \"Shop$Order\"", path_});
  EXPECT_EQ(Objects({path_}), expected);
  EXPECT_EQ(other.Wait(), 0);
  EXPECT_THAT(other.Out(), HasSubstr("75000"));
  ASSERT_EQ(IndexFiles().size(), 5U);
  for (const Path& file : IndexFiles()) {
    EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms(0600));
    const std::string good = ReadFile(file);
    EXPECT_EQ(Occurrences(good, "order-") + Occurrences(good, "product-"), 0U);
    std::string flipped = good;
    flipped[5] ^= 1;
    for (const std::string& bad : {flipped, good.substr(0, good.size() / 2), std::string()}) {
      WriteFile(file, bad);
      EXPECT_EQ(Objects({path_}), expected) << file;
      EXPECT_TRUE(file.extension() == ".secrets" || ReadFile(file) != bad) << file;
    }
  }

  // Another dump under the same name, and no room for both indexes.
  const JavaProcess jvm({{}, {"Shop", "500000"}});
  jvm.Attach({"jcmd", "GC.heap_dump -overwrite " + path_});
  EXPECT_THAT(Objects({"--indexlimit", "16m", path_}), HasSubstr("\"entries\":62500"));
  std::uintmax_t bytes = 0;
  for (const Path& file : IndexFiles()) bytes += file_size(file);
  EXPECT_THAT(bytes, AllOf(testing::Gt(8U << 20), testing::Le(16U << 20)));
}

TEST(OurDumps, HaveBlocksSignaturesAndAWordOnTheirValues) {
  const JavaProcess jvm({{}, {"Store"}});
  const std::string path = jvm.folder() / "ours.hprof.gz";
  ASSERT_EQ(Cli({"dump", "-f", path, std::to_string(jvm.pid())}).code, 0);
  EXPECT_EQ(ReadFile(path).substr(10, 24), std::string("HPROF BLOCKSIZE=1048576\0", 24));
  EXPECT_GT(Occurrences(ReadFile(path), std::string("\x1f\x8b\x08\0\0\0\0\0", 8)), 4U);
  Process plain({"gzip", "-dc", path});
  ASSERT_EQ(plain.Wait(), 0);
  EXPECT_EQ(Occurrences(plain.Out(), "([Ljava/lang/String;)V"), 1U);
  EXPECT_EQ(Occurrences(plain.Out(), std::string(hprof::kNoValuesField)), 1U);
  ASSERT_EQ(Cli({"dump", "--values", "-f", path, std::to_string(jvm.pid())}).code, 0);
  EXPECT_THAT(Cli({path}).Out(), AllOf(HasSubstr("Store$Job"), Not(HasSubstr("a JVM's dump lacks"))));
}

}  // namespace

}  // namespace heapcensus::test
