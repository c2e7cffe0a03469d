// An agent of your own that embeds heapcensus, and sends the report to a sink of your own: here, a log
// that takes one line at a time.
//
//   jcmd PID JVMTI.agent_load /path/libprefixed_log.so histogram,top:10

#include <heapcensus/heapcensus.h>
#include <jvmti.h>

#include <cstdio>
#include <string>

namespace {

class PrefixedLog final : public heapcensus::Output {
 public:
  heapcensus::Status Write(std::string_view bytes) override {
    // A call may end anywhere in a line.
    for (const char c : bytes) {
      line_ += c;
      if (c != '\n') continue;
      if (std::fprintf(stderr, "[heap] %s", line_.c_str()) < 0) return Failed();
      line_.clear();
    }
    return heapcensus::Status::Ok();
  }

  heapcensus::Status Finish() override {
    return std::fflush(stderr) == 0 ? heapcensus::Status::Ok() : Failed();
  }

 private:
  static heapcensus::Status Failed() { return heapcensus::Status::IoError("the log is not writable"); }

  std::string line_;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter)
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) try {
  const auto request = heapcensus::ParseRequest(options == nullptr ? "" : options);
  PrefixedLog log;
  const heapcensus::Status status = request.ok() ? heapcensus::Run(*vm, *request, log) : request.status();
  if (!status.ok()) static_cast<void>(std::fprintf(stderr, "[heap] %s\n", status.message().c_str()));
  return static_cast<jint>(status.code());
} catch (...) {
  return JNI_ERR;  // No exception may reach the JVM.
}
