// Loads the agent as a JVM would, into a program that is no JVM. It must refuse, by an exception that it catches.
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

static jint NoEnvironment(JavaVM* vm, void** env, jint version) {
  (void)vm, (void)env, (void)version;
  return JNI_EVERSION;
}

int main(int count, char** words) {
  void* library = count == 2 ? dlopen(words[1], RTLD_NOW) : NULL;
  if (library == NULL) {
    (void)fprintf(stderr, "%s\n", count == 2 ? dlerror() : "usage: load_agent LIBRARY");
    return 1;
  }
  const struct JNIInvokeInterface_ functions = {.GetEnv = NoEnvironment};
  JavaVM vm = &functions;
  jint (*attach)(JavaVM*, char*, void*) = NULL;
  *(void**)&attach = dlsym(library, "Agent_OnAttach");
  const jint code = attach(&vm, "histogram", NULL);
  printf("the agent answered %d\n", code);
  return code == 0;
}
