#pragma once

#include "sources/driver.h"

// The driver for "postgres://", and the parts that other files of this folder supply to it.
namespace postern {

const Driver& postgresDriver();
const Loading& postgresLoading();
std::unique_ptr<SqlChecker> makePostgresSqlChecker();

}  // namespace postern
