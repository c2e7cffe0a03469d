#include "engines/walk/class_catalog.h"

#include "base/failure.h"
#include "base/java_names.h"
#include "base/text.h"
#include "jvmti/fields.h"

namespace heapcensus {

ClassCatalog::ClassCatalog(Jvm jvm, const Budget& budget, std::uint64_t more_bytes)
    : jni_(jvm.jni), env_(NewTaggingEnv(jvm.vm)), held_(jvm.jni) {
  // Its names, tag and handle here, and its copies in the analysis.
  constexpr std::uint64_t kBytesPerClass = 1024;
  {
    LocalFrame frame(jni_);
    VmBuffer<jclass> classes(*env_);
    Check(env_->GetLoadedClasses(classes.OutCount(), classes.Out()), "GetLoadedClasses");
    const std::size_t count = classes.items().size();
    frame.Admit(count);
    budget.RequireLightMemory(count * kBytesPerClass + more_bytes,
                              fmt::format("a walk with {} classes", Grouped(count)));
  }
  Refresh();
}

void ClassCatalog::Refresh() {
  const std::size_t known = entries_.size();
  ForEachLoadedClass(jni_, *env_, [&](jclass type) {
    if (TagOf(*env_, type) != 0) return;
    entries_.push_back({static_cast<jclass>(held_.Hold(type)), {ClassName(*env_, type), {}, kNoNode}});
    Check(env_->SetTag(type, static_cast<jlong>(entries_.size())), "SetTag");
  });
  for (std::size_t i = known; i < entries_.size(); ++i) {
    const LocalFrame frame(jni_);
    jobject loader = nullptr;
    Check(env_->GetClassLoader(entries_[i].handle, &loader), "GetClassLoader");
    Describe(loader, entries_[i].info);
    FindSupertypes(entries_[i]);
  }
}

void ClassCatalog::FindSupertypes(Entry& entry) {
  constexpr jint kAbstractModifier = 0x400;
  const auto key_of = [&](jclass type) {
    return type == nullptr ? 0 : static_cast<std::uint64_t>(TagOf(*env_, type));
  };
  jint modifiers = 0;
  Check(env_->GetClassModifiers(entry.handle, &modifiers), "GetClassModifiers");
  entry.info.is_abstract = (modifiers & kAbstractModifier) != 0 && !IsArrayName(entry.info.name);
  entry.info.key = key_of(entry.handle);
  LocalFrame frame(jni_);
  entry.info.supertypes.assign(1, key_of(jni_.GetSuperclass(entry.handle)));
  VmBuffer<jclass> interfaces(*env_);
  const jvmtiError error =
      env_->GetImplementedInterfaces(entry.handle, interfaces.OutCount(), interfaces.Out());
  if (error != JVMTI_ERROR_CLASS_NOT_PREPARED) Check(error, "GetImplementedInterfaces");
  frame.Admit(interfaces.items().size());
  for (jclass each : interfaces.items()) entry.info.supertypes.push_back(key_of(each));
}

jclass ClassCatalog::BootClass(std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.info.name == name) return entry.handle;
  }
  throw Failure(StatusCode::kUnavailable, "this JVM has not loaded {}; ask once it has started", name);
}

void ClassCatalog::Describe(jobject loader, ClassInfo& info) {
  if (loader == nullptr) {
    info.loader = kBootLoaderLabel;
    return;
  }
  jlong tag = TagOf(*env_, loader);
  if (tag == 0) {
    const std::string class_name = ClassName(*env_, jni_.GetObjectClass(loader));
    loaders_.push_back({LoaderLabel(OwnName(loader), class_name), IsJdkLoaderClass(class_name)});
    tag = -static_cast<jlong>(loaders_.size());
    Check(env_->SetTag(loader, tag), "SetTag");
  }
  info.loader_node = static_cast<Node>(-tag - 1);
  info.loader = loaders_[info.loader_node].label;
  info.of_jdk_loader = loaders_[info.loader_node].is_jdks;
}

std::string ClassCatalog::OwnName(jobject loader) {
  if (!loader_name_) {
    const std::vector<Field> fields = DeclaredFields(*env_, BootClass("java.lang.ClassLoader"));
    const auto found = std::ranges::find(fields, "name", &Field::name);
    loader_name_ = found == fields.end() ? nullptr : found->id;
  }
  auto* name =
      *loader_name_ == nullptr ? nullptr : static_cast<jstring>(jni_.GetObjectField(loader, *loader_name_));
  return name == nullptr ? "" : TextOf(jni_, name, kMaxNameLength);
}

}  // namespace heapcensus
