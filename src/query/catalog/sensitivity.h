#pragma once

#include <string_view>

#include "query/catalog/catalog.h"

// Guesses at how sensitive a field or table is, from its name. They choose safe defaults, and never
// override the owner's decision.
namespace postern {

/// Whether it may hold a password, a token, a key, or a card, bank or identity number.
bool looksLikeCredential(const Field& field);

/// Whether it may hold an e-mail, street or IP address, or a telephone number.
bool looksLikeContact(const Field& field);
bool looksLikeEmail(const Field& field);

/// Whether it is a key such as address_id, which refers to a thing and holds nothing of it.
bool looksLikeId(const Entity& entity, const Field& field);

/// Whether it holds JSON: by its type or, in a text column, by a name such as "settings".
bool looksLikeDocument(const Field& field);

/// Whether it may hold contact details, a person's names, or private facts such as birth, pay or
/// health.
bool looksPersonal(const Field& field);

/// Whether it may be a table of sessions, tokens, keys or secrets.
bool looksLikeCredentialStore(const Entity& entity);

/// Returns why no default should open the entity: it looks like a credential store or a log.
/// Returns nothing for any other.
std::string_view reasonToDecideByName(const Entity& entity);

}  // namespace postern
