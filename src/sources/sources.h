#pragma once

#include "sources/driver.h"

// What the rest of Postern does with a source of any kind. Each function finds the driver.
namespace postern {

/// Passes each read and edit to the Source of the right driver.
class Sources final : public Source {
 public:
  /// Without `state`, mirrored sources cannot be read.
  Sources(Path folder, WorkerPool& workers, Store* state = nullptr,
          const Clock& clock = systemClock());

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;
  void startBackgroundWork() override;

 private:
  Source* sourceOf(const Driver& driver);

  std::vector<std::pair<const Driver*, std::unique_ptr<Source>>> sources_;
};

/// Returns the tables and views that a database has now. Blocks.
Result<Catalog> readSourceCatalog(const std::string& url, const Path& folder,
                                  const SchemaChoice& choice);

/// Returns the role and schemas with which another source is read as the published one was.
SchemaChoice schemaChoiceOf(const Catalog& published);

/// Returns text that is the same for all URLs of one database. Blocks.
Result<std::string> sourceIdentity(const std::string& url, const Path& folder);

/// Finishes a compiled draft: every driver extends it, the corpora's tables are read, and the
/// database checks each named tool for each role. Blocks.
Status completeDraft(const Config& config, Draft& draft);

/// Readies a tenant's source for a publication, or fails if it cannot serve it. Blocks.
Status prepareTenantSource(const TenantSource& source, Findings& warnings);

/// Runs one transaction on a tenant's source for a command, with a minute to finish. Blocks.
Status editSource(const Path& folder, const Publication& publication, const Tenant& tenant,
                  const EditWork& work);

/// Creates the proposal tables if they are missing. Refuses those of a newer Postern.
Status openProposalTables(Editor& editor, const Catalog& published);

/// Runs `work` on the proposal tables if they exist, and otherwise does nothing.
Status ifProposalTablesExist(Editor& editor, const std::function<Status(Transaction&)>& work);

/// Returns whether the published database can enforce the surface itself. Its policies then read
/// the proposal tables, so it must be told there of paused and revoked connections.
bool canEnforce(const Publication& publication);

}  // namespace postern
