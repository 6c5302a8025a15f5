#pragma once

#include "postgres/connection.h"
#include "source/source.h"

namespace postern {

/// As Source::edit, on an idle connection.
Status editPostgres(PgConnection& connection, const Publication& publication, const EditWork& work);

}  // namespace postern
