#pragma once

#include <string>

#include "audit/chain.h"

// The trail as CSV (RFC 4180) in which a spreadsheet finds no formula. Lines have no ending.
namespace postern {

std::string auditCsvHeader();
std::string auditCsvLine(const AuditEntry& entry);

}  // namespace postern
