#!/bin/sh
# Names the leak in a running pod that was started without heapcensus. Usage: debug.sh POD CONTAINER
# The debugging container shares the processes of the target, whose JVM is usually its process 1.
# It must run as the JVM's user. It does if the pod sets runAsUser; otherwise give that with --custom.
exec kubectl debug --quiet --stdin "$1" --target "$2" --image registry.example.org/heapcensus:0.4.0 \
  --profile restricted -- heapcensus suspects 1
