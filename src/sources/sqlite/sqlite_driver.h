#pragma once

#include "sources/driver.h"

// The driver for "sqlite:PATH", and the parts that other files of this folder supply to it.
namespace postern {

const Driver& sqliteDriver();
const Loading& sqliteLoading();
std::unique_ptr<SqlChecker> makeSqliteSqlChecker(const Path& folder);

}  // namespace postern
