#pragma once

#include "config/config.h"

// Turns the SQL template of a job into statements for one database.
namespace postern {

struct JobStatement {
  std::string name;  ///< The name of its step.
  std::string sql;
};

/// Returns the job's steps as plain SQL, in order. `as_of` is an SQL expression that gives a date.
Result<std::vector<JobStatement>> jobStatements(const Config& config, const Job& job,
                                                const Catalog& catalog, const std::string& as_of);

/// Returns the error with the job's file and the step's name before its message.
Failure failureInStep(const Job& job, const std::string& step, const Error& error);

}  // namespace postern
