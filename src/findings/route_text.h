// The analysis's facts as a report spells them. docs/json.md fixes these spellings.

#pragma once

#include <string>

#include "analysis/dominators/retainer_tree.h"
#include "analysis/paths/route.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// `value`, `static Shop.ORDERS`, `[]`, `(its class)`
std::string TextOf(const Link& link);

/// `Shop`, or `class Shop` for its Class object.
std::string TextOf(const Type& type);

/// As a RootRow's `kind`.
std::string TextOf(Origin origin);

RootPath PathOf(const Route& route);
Paths PathsOf(const Routes& routes, std::string class_name);
Retainer RetainersOf(const RetainerTree& tree, const Labels& labels,
                     RetainerTree::Id id = RetainerTree::kTop);

}  // namespace heapcensus
