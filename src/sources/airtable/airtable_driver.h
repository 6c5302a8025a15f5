#pragma once

#include "sources/driver.h"

// The driver for "airtable:BASE_ID". It reads an SQLite copy of the base, called its mirror.
namespace postern {

const Driver& airtableDriver();

/// Adds the findings of "doctor": on the base, on this node's mirror and on the month's calls.
void examineBase(const TenantSource& source, Findings& findings);

}  // namespace postern
