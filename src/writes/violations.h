#pragma once

#include "sources/editor.h"

namespace postern {

/// The columns that it is about, hidden ones too. None if the database does not say.
Strings columnsNamedIn(const Violation& violation, const TableShape& shape);

/// A constraint's refusal in words that the caller can act on. They name only fields that the
/// caller can see, and quote no value.
Error explainViolation(const Violation& violation, const Permit& permit, const TableShape& shape,
                       bool is_delete);

}  // namespace postern
