#pragma once

#include "engines/walk/class_catalog.h"
#include "engines/walk/graph_walk.h"
#include "graph/stored_graph.h"

namespace heapcensus {

/// Turns a walk into a whole graph: adds the references that JVMTI hides and JNI can reach, and the names
/// of classes, fields and threads. The graph names fields through `catalog`, which must outlive it.
void CaptureGraph(Jvm jvm, ClassCatalog& catalog, StoredGraph& graph, GraphWalk& walk, Millis spare);

}  // namespace heapcensus
