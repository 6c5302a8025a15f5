#pragma once

#include <string>

#include "audit/chain.h"

// Writes the audit trail as CSV (RFC 4180) in which a spreadsheet finds no formula. The lines are
// returned without a line ending.
namespace postern {

std::string auditCsvHeader();
std::string auditCsvLine(const AuditEntry& entry);

}  // namespace postern
