#!/bin/sh
# Names the leak in a running pod that was started without heapcensus. Usage: debug.sh POD CONTAINER
# The debugging container shares the processes of the target, whose JVM is usually its process 1.
exec kubectl debug --quiet --stdin "$1" --target "$2" --image heapcensus --profile general -- heapcensus suspects 1
