#pragma once

#include "sources/editor.h"

namespace postern {

/// Returns the columns that a violation names, hidden ones included.
Strings columnsNamedIn(const Violation& violation, const TableShape& shape);

/// Words a constraint's refusal so that the caller can act on it. The message names only fields
/// that the caller can see, and quotes no value.
Error explainViolation(const Violation& violation, const Permit& permit, const TableShape& shape,
                       bool is_delete);

}  // namespace postern
