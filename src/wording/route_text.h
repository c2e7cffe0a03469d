// The analysis's facts as a report spells them. docs/json.md fixes these spellings.

#pragma once

#include <string>

#include "analysis/paths/route.h"
#include "heapcensus/holders.h"

namespace heapcensus {

/// `value`, `static Shop.ORDERS`, `[]`, `(its class)`
std::string TextOf(const Link& link);

inline ReferenceKind KindOf(const Link& link) {
  if (link.kind == LinkKind::kStaticField) return ReferenceKind::kStaticField;
  return link.kind == LinkKind::kField ? ReferenceKind::kField : ReferenceKind::kOther;
}
/// `Shop`, or `class Shop` for its Class object.
std::string TextOf(const Type& type);

/// `com.acme.Tenant.pending`, `static Shop.ORDERS`, `local variables of Shop.main`
std::string TextOf(const FieldName& field);
/// As a RootRow's `kind`.
std::string TextOf(Origin origin);

RootPath PathOf(const Route& route);
Paths PathsOf(const Routes& routes, std::string class_name);
std::vector<NamedValue> ValuesOf(const std::vector<Identifier>& identifiers);

}  // namespace heapcensus
