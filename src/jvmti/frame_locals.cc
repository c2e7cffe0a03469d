#include "jvmti/frame_locals.h"

#include <algorithm>

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/fields.h"

namespace heapcensus {
namespace {

constexpr std::string_view kAnyObject = "Ljava/lang/Object;";

bool IsReference(std::string_view signature) {
  return signature.starts_with('L') || signature.starts_with('[');
}

struct Declared {
  jint slot;
  std::string name;
  std::string signature;
};

/// Nothing if the class was compiled without -g.
std::optional<std::vector<Declared>> InScope(jvmtiEnv& env, jmethodID method, jlocation location) {
  VmBuffer<jvmtiLocalVariableEntry> table(env);
  const jvmtiError error = env.GetLocalVariableTable(method, table.OutCount(), table.Out());
  if (error == JVMTI_ERROR_ABSENT_INFORMATION) return std::nullopt;
  Check(error, "GetLocalVariableTable");
  std::vector<Declared> declared;
  for (const jvmtiLocalVariableEntry& entry : table.items()) {
    const VmBuffer<char> name(env, entry.name);
    const VmBuffer<char> signature(env, entry.signature);
    const VmBuffer<char> generic(env, entry.generic_signature);
    if (location < entry.start_location || location >= entry.start_location + entry.length) continue;
    declared.push_back(
        {entry.slot, Utf8FromModifiedUtf8(name.data()), Utf8FromModifiedUtf8(signature.data())});
  }
  std::sort(declared.begin(), declared.end(),
            [](const Declared& a, const Declared& b) { return a.slot < b.slot; });
  return declared;
}

}  // namespace

FrameLocals::FrameLocals(Jvm jvm, jvmtiEnv& env, jmethodID method) : vm_(jvm.vm), env_(env), method_(method) {
  VmBuffer<char> signature(env);
  Check(env.GetMethodName(method, nullptr, signature.Out(), nullptr), "GetMethodName");
  signature_ = Utf8FromModifiedUtf8(signature.data());
  jint argument_slots = 0;
  Check(env.GetArgumentsSize(method, &argument_slots), "GetArgumentsSize");
  jmethodID top = nullptr;
  jlocation location = 0;
  Check(env.GetFrameLocation(nullptr, 0, &top, &location), "GetFrameLocation");
  const std::optional<std::vector<Declared>> declared = InScope(env, method, location);
  if (!declared) {
    ReadWithoutNames(jvm.jni, argument_slots);
    return;
  }
  for (const Declared& each : *declared) {
    Read(jvm.jni, each.slot, each.slot < argument_slots ? "argument" : "local", each.name, each.signature);
  }
}

FrameLocals::~FrameLocals() {
  static_cast<void>(Guarded([&] {
    JNIEnv& jni = AttachedJvm(vm_).jni;
    for (const Variable& variable : variables_) {
      if (variable.reference == nullptr) continue;
      if (variable.local.kind == "returned") {
        jni.DeleteGlobalRef(variable.reference);
      } else {
        jni.DeleteWeakGlobalRef(variable.reference);
      }
    }
  }));
}

void FrameLocals::ReadWithoutNames(JNIEnv& jni, jint argument_slots) {
  jint modifiers = 0;
  Check(env_.GetMethodModifiers(method_, &modifiers), "GetMethodModifiers");
  jint slot = 0;
  if ((modifiers & kStaticModifier) == 0) Read(jni, slot++, "argument", "this", kAnyObject);
  std::string_view rest = std::string_view(signature_).substr(1);
  for (int number = 0; !rest.starts_with(')'); ++number) {
    const std::size_t element = rest.find_first_not_of('[');
    const std::string_view type = rest.substr(0, (rest[element] == 'L' ? rest.find(';') : element) + 1);
    Read(jni, slot, "argument", fmt::format("arg{}", number), type);
    slot += type == "J" || type == "D" ? 2 : 1;
    rest.remove_prefix(type.size());
  }
  jint slots = 0;
  Check(env_.GetMaxLocals(method_, &slots), "GetMaxLocals");
  for (slot = argument_slots; slot < slots; ++slot) {
    Read(jni, slot, "local", fmt::format("slot{}", slot), kAnyObject);
    // It may as well hold a number, or nothing yet.
    if (variables_.back().reference == nullptr) variables_.pop_back();
  }
}

void FrameLocals::Read(JNIEnv& jni, jint slot, std::string kind, std::string name,
                       std::string_view signature) {
  Variable& variable = variables_.emplace_back();
  variable.local = {std::move(kind), std::move(name), JavaNameOfSignature(signature), false, std::nullopt};
  if (!IsReference(signature)) return;
  const LocalFrame frame(jni);
  jobject object = nullptr;
  const jvmtiError error = env_.GetLocalObject(nullptr, 0, slot, &object);
  if (error == JVMTI_ERROR_TYPE_MISMATCH || error == JVMTI_ERROR_INVALID_SLOT) return;
  Check(error, "GetLocalObject");
  variable.local.is_null = object == nullptr;
  if (object == nullptr) return;
  variable.local.class_name = ClassName(env_, jni.GetObjectClass(object));
  variable.reference = jni.NewWeakGlobalRef(object);
  CheckJni(jni, "NewWeakGlobalRef");
}

void FrameLocals::AddReturned(JNIEnv& jni, jvalue value) {
  const std::string type = signature_.substr(signature_.rfind(')') + 1);
  if (type == "V") return;
  Variable& variable = variables_.emplace_back();
  variable.local = {"returned", "return", JavaNameOfSignature(type), IsReference(type) && value.l == nullptr,
                    std::nullopt};
  if (!IsReference(type) || value.l == nullptr) return;
  const LocalFrame frame(jni);
  variable.local.class_name = ClassName(env_, jni.GetObjectClass(value.l));
  // Held strongly: it is in no variable, and JDK 8 does not report the operand stack.
  variable.reference = jni.NewGlobalRef(value.l);
  if (variable.reference == nullptr) throw std::bad_alloc();
}

std::vector<void*> FrameLocals::Subjects() const {
  std::vector<void*> subjects;
  for (const Variable& variable : variables_) {
    if (variable.reference != nullptr) subjects.push_back(variable.reference);
  }
  return subjects;
}

std::vector<Local> FrameLocals::Describe(const std::vector<std::optional<std::uint64_t>>& retained) const {
  std::vector<Local> locals;
  std::size_t subject = 0;
  for (const Variable& variable : variables_) {
    locals.push_back(variable.local);
    if (variable.reference != nullptr && subject < retained.size())
      locals.back().retained_bytes = retained[subject++];
  }
  return locals;
}

}  // namespace heapcensus
